import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { noteSpentBytes } from '../../support/engine.ts';
import { decoded } from './encodings.ts';
import { describeProblem, Faults, type Problem, problemOf } from './faults.ts';
import { type Format, formatOf, HEAD_BYTES } from './format.ts';
import { type Input, RUN_BYTES } from './input.ts';
import { JsonDocuments } from './json/documents.ts';
import { ProtobufReader } from './protobuf.ts';
import type { Request, Requests } from './request.ts';

const STDIN = '-';
const FORMATS = 'OTLP, Tempo or Jaeger';
const WHY_NO_TRACES: Record<Format, string> = {
  empty: 'it is empty',
  text: `its text has no spans in the JSON of ${FORMATS}`,
  protobuf: 'its protobuf has no OTLP spans',
  frames: 'its protobuf has no OTLP spans',
  zstd: 'it is compressed with zstd, which is not supported; decompress it, or save it without compression',
  archive: 'it is a zip or tar archive; unpack it first',
  binary: 'it is neither JSON nor OTLP protobuf',
};

export interface FileRequest extends Request {
  file: string;
}

export interface Watcher {
  /** Some or all of a file cannot be read. Reading goes on. */
  onProblem(problem: Problem): void;
  /** Something in a directory is not traces. */
  onPassedOver?(file: string, reason: string): void;
  /** Counts bytes as they are stored. A pipe has no size. */
  onProgress?(file: string, bytesRead: number, size: number | undefined): void;
}

const STOP_AT_PROBLEM: Watcher = {
  onProblem(problem) {
    throw new Error(describeProblem(problem));
  },
};

/**
 * The OTLP requests in a file of any supported format, in the files of a directory, or in standard input
 * for "-". Without a watcher, a problem is thrown.
 */
export async function* readTraces(path: string, watcher = STOP_AT_PROBLEM): AsyncGenerator<FileRequest> {
  const complain = (message: string): void => watcher.onProblem(problemOf(path, message));
  let names: string[] | undefined;
  try {
    if (path !== STDIN && (await stat(path)).isDirectory()) names = (await readdir(path)).sort();
  } catch (error) {
    return complain(causeOfFailure(error as Error));
  }
  if (names === undefined) {
    const reason = yield* readFile(path, watcher);
    if (reason !== undefined) complain(`holds no traces: ${reason}`);
    return;
  }
  let passedOver = 0;
  for (const file of names.map((name) => join(path, name))) {
    // A file that cannot be looked at is opened all the same, which names the cause.
    const isFile = (await stat(file).catch(() => undefined))?.isFile() ?? true;
    const reason = isFile ? yield* readFile(file, watcher) : 'it is not a file';
    if (reason === undefined) continue;
    passedOver++;
    watcher.onPassedOver?.(file, reason);
  }
  if (passedOver === names.length) complain('the directory holds no trace files');
}

/** @returns why the file is not traces, if it has neither requests nor problems */
async function* readFile(file: string, watcher: Watcher): AsyncGenerator<FileRequest, string | undefined> {
  const faults = new Faults(file);
  const stream = file === STDIN ? process.stdin : createReadStream(file, { highWaterMark: RUN_BYTES });
  let hasRequests = false;
  try {
    const input = await decoded(watched(file, stream, watcher), (error) => {
      faults.isTelemetry = true;
      faults.add(causeOfFailure(error));
    });
    const format = formatOf(await input.head(HEAD_BYTES));
    faults.isTelemetry ||= format === 'protobuf' || format === 'frames' || format === 'zstd';
    if (format === 'zstd') faults.add(WHY_NO_TRACES.zstd);
    for await (const request of requestsIn(input, format, faults) ?? []) {
      hasRequests = true;
      yield { ...request, file };
    }
    const problems = hasRequests || faults.isTelemetry ? faults.problems : [];
    for (const problem of problems) watcher.onProblem(problem);
    return hasRequests || problems.length > 0 ? undefined : WHY_NO_TRACES[format];
  } finally {
    stream.destroy();
  }
}

function requestsIn(input: Input, format: Format, faults: Faults): Requests | undefined {
  if (format === 'text') return new JsonDocuments(input, faults).requests();
  if (format === 'protobuf') return new ProtobufReader(input, faults).requests();
  return format === 'frames' ? new ProtobufReader(input, faults).frames() : undefined;
}

async function* watched(file: string, stream: Readable, watcher: Watcher): AsyncGenerator<Buffer> {
  let bytesRead = 0;
  let size: Promise<number | undefined> | undefined;
  for await (const chunk of stream) {
    size ??= sizeOf(file);
    bytesRead += chunk.length;
    noteSpentBytes(chunk.length);
    watcher.onProgress?.(file, bytesRead, await size);
    yield chunk;
  }
}

async function sizeOf(file: string): Promise<number | undefined> {
  const stats = file === STDIN ? undefined : await stat(file);
  return stats?.isFile() ? stats.size : undefined;
}

/** Node's own message repeats the path and names the system call. */
function causeOfFailure({ errno, message }: NodeJS.ErrnoException): string {
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}
