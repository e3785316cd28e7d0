import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';

/** PEM files, for an https:// endpoint. Each has the OTLP exporters' variable as its default. */
export interface TlsFiles {
  /** Whose certificates the sidecar may show. By default, OTEL_EXPORTER_OTLP_CERTIFICATE. */
  caFile?: string;
  /** By default, OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE. */
  certFile?: string;
  /** By default, OTEL_EXPORTER_OTLP_CLIENT_KEY. */
  keyFile?: string;
}

export type Tls = Record<'ca' | 'cert' | 'key', Buffer | undefined>;

function read(option: keyof TlsFiles, files: TlsFiles, variable: string): Buffer | undefined {
  const { env } = process;
  const path =
    files[option] || env[`OTEL_EXPORTER_OTLP_TRACES_${variable}`] || env[`OTEL_EXPORTER_OTLP_${variable}`];
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    // Node's message has the path, where people do paste the key itself.
    const { code } = error as NodeJS.ErrnoException;
    throw new TypeError(`tls.${option} or OTEL_EXPORTER_OTLP_${variable} cannot be read (${code})`);
  }
}

/** With no TLS to the sidecar, the variables are meant for another exporter and are left alone. */
export function tlsFor(url: URL, files: TlsFiles = {}): Tls | undefined {
  if (url.protocol !== 'https:') return undefined;
  const tls = {
    ca: read('caFile', files, 'CERTIFICATE'),
    cert: read('certFile', files, 'CLIENT_CERTIFICATE'),
    key: read('keyFile', files, 'CLIENT_KEY'),
  };
  try {
    // A bad pair would otherwise throw later, from inside a reconnect.
    createSecureContext(tls);
  } catch (error) {
    throw new TypeError(
      `the client certificate or key cannot be used (${(error as NodeJS.ErrnoException).code})`,
    );
  }
  return tls;
}
