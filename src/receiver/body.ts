// The one way in which a body is read and decompressed, on every listener.
import type { Readable } from 'node:stream';
import { createGunzip, createInflate } from 'node:zlib';
import type { Refusal } from '../otlp/outcome.ts';
import { joined, lengthOf } from '../support/chunks.ts';
import { noteSpentBytes } from '../support/engine.ts';
import type { BodyBudget, Claim } from './body-budget.ts';
import { Pieces } from './pieces.ts';

// OTLP's "deflate" is the zlib format, as in HTTP.
export const DECOMPRESSORS = new Map([
  ['gzip', createGunzip],
  ['deflate', createInflate],
  ['zlib', createInflate],
]);
/** Output comes in pieces of about this many times the input, since each piece costs a trip to a thread. */
const EXPECTED_RATIO = 8;
const PIECE_BYTES = { least: 2 ** 14, most: 2 ** 20 };
const MAX_JOINED_BYTES = 2 ** 17;
export const CUT_OFF: Refusal = { kind: 'invalid', message: 'the request was cut off' };

export const tooLarge = ({ maxRequestBytes }: BodyBudget): Refusal => ({
  kind: 'too_large',
  message: `the request is larger than ${maxRequestBytes} bytes`,
});

export interface Reading {
  budget: BodyBudget;
  claim: Claim;
}

interface Source {
  stream: Readable;
  /** What it means if the stream fails, or closes before its end. */
  broken: Refusal;
  /** How many bytes at its start are not the body. */
  framingBytes?: number;
  /** May refuse it for what has come so far. */
  inspect?(pieces: Pieces): Refusal | undefined;
}

/** Counts as it reads, since exporters send chunked bodies. After a refusal, the rest is read and thrown away. */
function gather(source: Source, { budget, claim }: Reading): Promise<Buffer[] | Refusal> {
  const { stream, broken, framingBytes = 0, inspect } = source;
  // Let go of at the end, since the stream often outlives its answer until the next major collection.
  let open: { pieces: Pieces; settle(result: Buffer[] | Refusal): void } | undefined;
  function finish(result: Buffer[] | Refusal): void {
    if (open === undefined) return;
    if (!Array.isArray(result)) open.pieces.discard();
    open.settle(result);
    claim.onCut = open = undefined;
  }
  function take(chunk: Buffer): void {
    if (open === undefined) {
      noteSpentBytes(chunk.length);
      return;
    }
    const { pieces } = open;
    pieces.add(chunk);
    const refusal =
      pieces.bytes - framingBytes > budget.maxRequestBytes ? tooLarge(budget) : inspect?.(pieces);
    if (refusal) finish(refusal);
    else budget.grow(claim, chunk.length);
  }
  return new Promise((settle) => {
    open = { pieces: new Pieces(), settle };
    claim.onCut = finish;
    stream
      .on('data', take)
      .on('end', () => finish(open?.pieces.chunks ?? broken))
      .on('error', () => finish(broken))
      .on('close', () => finish(broken))
      .resume();
    const refusal = claim.refusal ?? (stream.destroyed ? broken : undefined);
    if (refusal) finish(refusal);
  });
}

export const readBody = (source: Omit<Source, 'broken'>, reading: Reading): Promise<Buffer[] | Refusal> =>
  gather({ ...source, broken: CUT_OFF }, reading);

/** @param format one of DECOMPRESSORS */
export async function decompress(
  sent: readonly Buffer[],
  format: string,
  reading: Reading,
): Promise<Buffer[] | Refusal> {
  const { budget, claim } = reading;
  const sentBytes = lengthOf(sent);
  const chunkSize = Math.min(Math.max(EXPECTED_RATIO * sentBytes, PIECE_BYTES.least), PIECE_BYTES.most);
  // Each piece is filled before we hear of it, so the claim runs one ahead.
  if (!budget.grow(claim, chunkSize)) return claim.refusal as Refusal;
  const stream = (DECOMPRESSORS.get(format) as typeof createGunzip)({ chunkSize });
  // Each write is a trip to a thread too, so a small body goes in one.
  for (const chunk of sentBytes <= MAX_JOINED_BYTES ? [joined(sent)] : sent) stream.write(chunk);
  stream.end();
  const broken: Refusal = { kind: 'invalid', message: `the body is not valid ${format}` };
  const result = await gather({ stream, broken }, reading);
  stream.destroy();
  // A zlib stream lasts until a major collection, and its last piece would bring one on every few hundred
  // requests. Until all the input has been taken, a thread may still be writing to that piece.
  if (Array.isArray(result) && stream.bytesWritten === sentBytes) Object.assign(stream, { _outBuffer: null });
  budget.grow(claim, -chunkSize);
  return result;
}
