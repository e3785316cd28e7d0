import { DecodeError } from '../../../otlp/wire-reader.ts';
import type { Faults } from '../faults.ts';
import type { Place, ReadSignal, Request } from '../request.ts';
import { LINE_FEED } from './value-scanner.ts';

/** Neighbouring elements of an array, with the commas between them. */
export interface Run {
  bytes: Buffer;
  /** Where each element begins and ends, in turn. */
  bounds: number[];
  line: number;
  offset: number;
}

/**
 * Converts a run at once or, if that fails, element by element, so that a bad span costs only itself.
 * @param convert throws DecodeError
 */
export function* requestsOf(
  run: Run,
  signal: ReadSignal,
  convert: (elements: Buffer) => Buffer,
  faults: Faults,
): Generator<Request> {
  const whole = attempt(() => convert(run.bytes));
  if (!(whole instanceof DecodeError)) {
    yield { signal, protobuf: whole, place: { line: run.line, offset: run.offset } };
    return;
  }
  for (const [element, place] of elementsOf(run)) {
    const protobuf = attempt(() => convert(element));
    if (protobuf instanceof DecodeError) faults.blame(protobuf, place);
    else yield { signal, protobuf, place };
  }
}

export function attempt<T>(decode: () => T): T | DecodeError {
  try {
    return decode();
  } catch (error) {
    if (error instanceof DecodeError) return error;
    throw error;
  }
}

function* elementsOf({ bytes, bounds, line: firstLine, offset }: Run): Generator<[Buffer, Place]> {
  let line = firstLine;
  let counted = 0;
  for (let index = 0; index < bounds.length; index += 2) {
    const start = bounds[index] as number;
    for (; counted < start; counted++) if (bytes[counted] === LINE_FEED) line++;
    yield [bytes.subarray(start, bounds[index + 1]), { line, offset: offset + start }];
  }
}
