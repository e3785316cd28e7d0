import type { IncomingMessage } from 'node:http';
import type { Refusal } from '../otlp/outcome.ts';
import { DECOMPRESSORS, decompress, type Reading, readBody, tooLarge } from './body.ts';

export interface Body {
  kind: 'body';
  sent: Buffer[];
  decompressed: Buffer[];
  contentEncoding: string | undefined;
}

/** The limit holds both before and after decompression. */
export async function readHttpBody(request: IncomingMessage, reading: Reading): Promise<Body | Refusal> {
  const stated = request.headers['content-encoding']?.toLowerCase() || 'identity';
  const contentEncoding = stated === 'identity' ? undefined : stated;
  if (contentEncoding && !DECOMPRESSORS.has(contentEncoding)) {
    return { kind: 'unsupported', message: 'Content-Encoding must be gzip, deflate or identity' };
  }
  const { budget } = reading;
  if (Number(request.headers['content-length']) > budget.maxRequestBytes) return tooLarge(budget);
  const sent = await readBody({ stream: request }, reading);
  if (!Array.isArray(sent)) return sent;
  const decompressed = contentEncoding ? await decompress(sent, contentEncoding, reading) : sent;
  return Array.isArray(decompressed) ? { kind: 'body', sent, decompressed, contentEncoding } : decompressed;
}
