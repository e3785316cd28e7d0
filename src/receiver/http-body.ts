import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gunzip, inflate } from 'node:zlib';
import type { Refusal } from '../otlp/outcome.ts';
import { joined, lengthOf } from '../support/chunks.ts';

// OTLP's "deflate" is the zlib format, as in HTTP.
const DECOMPRESSORS = new Map([
  ['gzip', promisify(gunzip)],
  ['deflate', promisify(inflate)],
  ['zlib', promisify(inflate)],
]);
/** Output comes in pieces of about this many times the input, since each piece costs a trip to a thread. */
const EXPECTED_RATIO = 8;
const PIECE_BYTES = { least: 2 ** 14, most: 2 ** 20 };

export interface Body {
  kind: 'body';
  sent: Buffer[];
  decompressed: Buffer[];
  contentEncoding: string | undefined;
}

/** The limit holds both before and after decompression. */
export async function readBody(request: IncomingMessage, maxBytes: number): Promise<Body | Refusal> {
  const tooLarge: Refusal = { kind: 'too_large', message: `the request is larger than ${maxBytes} bytes` };
  const stated = request.headers['content-encoding']?.toLowerCase() || 'identity';
  const decompress = DECOMPRESSORS.get(stated);
  if (!decompress && stated !== 'identity') {
    return { kind: 'unsupported', message: 'Content-Encoding must be gzip, deflate or identity' };
  }
  if (Number(request.headers['content-length']) > maxBytes) return tooLarge;
  const sent = await gather(request, maxBytes);
  if (sent === 'too_large') return tooLarge;
  if (sent === 'cut_off') return { kind: 'invalid', message: 'the request was cut off' };
  if (!decompress) return { kind: 'body', sent, decompressed: sent, contentEncoding: undefined };
  try {
    const chunkSize = Math.min(
      Math.max(EXPECTED_RATIO * lengthOf(sent), PIECE_BYTES.least),
      PIECE_BYTES.most,
    );
    const decompressed = [await decompress(joined(sent), { maxOutputLength: maxBytes, chunkSize })];
    return { kind: 'body', sent, decompressed, contentEncoding: stated };
  } catch (error) {
    return error instanceof RangeError
      ? tooLarge
      : { kind: 'invalid', message: `the body is not valid ${stated}` };
  }
}

/** Counts as it reads, since exporters send chunked bodies. Past the limit, the rest is read and thrown away. */
function gather(request: IncomingMessage, maxBytes: number): Promise<Buffer[] | 'too_large' | 'cut_off'> {
  return new Promise((settle) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request
      .on('data', (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes <= maxBytes) chunks.push(chunk);
        else {
          chunks.length = 0;
          settle('too_large');
        }
      })
      .on('end', () => settle(chunks))
      .on('error', () => settle('cut_off'));
  });
}
