import type { Signal } from '../../otlp/schema.ts';
import { FIXED64, layoutOf, WireReader } from '../../otlp/wire-reader.ts';
import { tagOf } from './wire.ts';

const ANY_FIELDS = layoutOf({});
/** The fields that lead from a request to its items. Scopes were once field 1000. */
export const RESOURCE_FIELDS = [1];
export const SCOPE_FIELDS = [2, 1000];
export const ITEM_FIELDS = [2];
const PATH = [RESOURCE_FIELDS, SCOPE_FIELDS, ITEM_FIELDS];

/**
 * The Collector writes all signals to a file alike, so only the first item can tell which this is.
 * @returns undefined if the request has no items
 * @throws DecodeError
 */
export function signalOf(request: Buffer): Signal | undefined {
  return signalWithin(new WireReader(request), request.length, 0);
}

function signalWithin(reader: WireReader, end: number, depth: number): Signal | undefined {
  const fields = PATH[depth];
  if (fields === undefined) return signalOfItem(reader, end);
  while (reader.at < end) {
    if (!fields.includes(reader.next(end, ANY_FIELDS))) continue;
    const signal = signalWithin(reader, reader.enter(), depth + 1);
    if (signal !== undefined) return signal;
  }
  return undefined;
}

/** A span has a start time or its two ids. Where a metric has its name, a log record has a time or nothing. */
function signalOfItem(reader: WireReader, end: number): Signal {
  const lengths = new Map<number, number>();
  while (reader.at < end) {
    const tag = reader.view.getUint8(reader.at);
    if (tag === tagOf(7, FIXED64)) return 'traces';
    reader.next(end, ANY_FIELDS);
    lengths.set(tag, reader.at - reader.start);
  }
  if (lengths.get(tagOf(1)) === 16 && lengths.get(tagOf(2)) === 8) return 'traces';
  return lengths.has(tagOf(1)) ? 'metrics' : 'logs';
}
