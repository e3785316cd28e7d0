import * as z from 'zod';
import { addressOf, isLoopback } from '../support/address.ts';
import { exporterTls } from './tls.ts';
import * as value from './values.ts';

export const exporter = z
  .strictObject({
    endpoint: value.backendAddress,
    protocol: z.enum(['http/protobuf', 'grpc']).prefault('http/protobuf'),
    forward: value.flag,
    compression: z.enum(['none', 'gzip']).prefault('none'),
    headers: value.headers,
    tls: exporterTls.optional(),
  })
  .transform(({ endpoint: { url, hasScheme }, ...rest }, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    if (rest.tls && url.protocol === 'http:') refuse('tls', 'has no effect, since the endpoint is http://');
    if (rest.protocol === 'grpc' && Object.keys(rest.headers).some((name) => /-bin$/i.test(name)))
      refuse('headers', 'gRPC takes no text under a name that ends in -bin');
    const { host, port } = addressOf(url);
    const isPlain = !hasScheme && rest.tls === undefined && isLoopback(host);
    return { ...rest, endpoint: isPlain ? new URL(`http://${url.hostname}:${port}`) : url };
  });

export type ExporterConfig = z.output<typeof exporter>;
