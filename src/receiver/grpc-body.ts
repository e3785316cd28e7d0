// https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-HTTP2.md#requests
import { status } from '@grpc/grpc-js';
import type { Refusal } from '../otlp/outcome.ts';
import { lengthOf } from '../support/chunks.ts';
import { DECOMPRESSORS, decompress, type Reading, readBody, tooLarge } from './body.ts';
import type { RawCall } from './grpc-stream.ts';
import type { Pieces } from './pieces.ts';

/** A flag for compression, then the length. */
const PREFIX_BYTES = 5;

/** With the status that gRPC itself lays down for the case, where that is not OTLP's. */
export type GrpcRefusal = Refusal & { code?: status };

const NOT_ONE_MESSAGE: GrpcRefusal = {
  kind: 'invalid',
  message: 'a call must have exactly one whole message',
  code: status.UNIMPLEMENTED,
};
const UNKNOWN_ENCODING: GrpcRefusal = {
  kind: 'unsupported',
  message: 'grpc-encoding must be gzip, deflate or identity',
  code: status.UNIMPLEMENTED,
};

/** Reads a call's one message. The limit holds both before and after decompression. */
export async function readGrpcBody(
  { stream, encoding }: RawCall,
  reading: Reading,
): Promise<Buffer[] | GrpcRefusal> {
  let statedBytes: number | undefined;
  let isCompressed = false;
  function inspect({ chunks, bytes }: Pieces): Refusal | undefined {
    if (statedBytes !== undefined || bytes < PREFIX_BYTES) return undefined;
    const prefix = Buffer.concat(chunks, PREFIX_BYTES);
    statedBytes = prefix.readUInt32BE(1);
    isCompressed = prefix[0] === 1 && encoding !== 'identity';
    if (isCompressed && !DECOMPRESSORS.has(encoding)) return UNKNOWN_ENCODING;
    return statedBytes > reading.budget.maxRequestBytes ? tooLarge(reading.budget) : undefined;
  }
  const framed = await readBody({ stream, framingBytes: PREFIX_BYTES, inspect }, reading);
  if (!Array.isArray(framed)) return framed;
  if (lengthOf(framed) - PREFIX_BYTES !== statedBytes) return NOT_ONE_MESSAGE;
  const message = withoutPrefix(framed);
  if (!isCompressed) return message;
  const body = await decompress(message, encoding, reading);
  // Unlike HTTP's, it is never forwarded as it came.
  reading.budget.grow(reading.claim, -statedBytes);
  return Array.isArray(body) || body.kind !== 'invalid' ? body : { ...body, code: status.INTERNAL };
}

function withoutPrefix(chunks: readonly Buffer[]): Buffer[] {
  let left = PREFIX_BYTES;
  return chunks.map((chunk) => {
    const rest = left === 0 ? chunk : chunk.subarray(left);
    left -= chunk.length - rest.length;
    return rest;
  });
}
