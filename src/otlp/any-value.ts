import { ValueType } from './rows.ts';
import { DELIMITED as D, DecodeError, FIXED64, layoutOf, VARINT, WireReader } from './wire-reader.ts';

export const KEY_VALUE = layoutOf({ 1: D, 2: D });
export const ANY_VALUE = layoutOf({ 1: D, 2: VARINT, 3: VARINT, 4: FIXED64, 5: D, 6: D, 7: D });
/** ArrayValue and KeyValueList. */
const LIST = layoutOf({ 1: D });
const MAX_DEPTH = 32;

/** The member of an AnyValue that lies between two positions. Undefined if it is malformed or too deep. */
export function jsonOf(bytes: Buffer, type: number, start: number, end: number): string | undefined {
  try {
    return member(bytes.subarray(start, end), type, 0);
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

function member(bytes: Buffer, type: number, depth: number): string {
  if (depth > MAX_DEPTH) throw new DecodeError('a value is nested too deeply');
  if (type === ValueType.Bool) return String(bytes[0] !== 0);
  if (type === ValueType.Double) return JSON.stringify(bytes.readDoubleLE());
  if (type === ValueType.Int) {
    const value = bytes.reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
    return BigInt.asIntN(64, value).toString();
  }
  if (type !== ValueType.Array && type !== ValueType.Map) return JSON.stringify(bytes.toString());
  const items = fieldsOf(bytes, LIST).filter(([field]) => field === 1);
  return type === ValueType.Array
    ? `[${items.map(([, item]) => anyValue(item, depth + 1)).join()}]`
    : `{${items.map(([, item]) => entry(item, depth + 1)).join()}}`;
}

function entry(bytes: Buffer, depth: number): string {
  const fields = new Map(fieldsOf(bytes, KEY_VALUE));
  const value = fields.get(2);
  return `${JSON.stringify(fields.get(1)?.toString() ?? '')}:${value ? anyValue(value, depth) : 'null'}`;
}

function anyValue(bytes: Buffer, depth: number): string {
  const last = fieldsOf(bytes, ANY_VALUE).findLast(([type]) => type <= ValueType.Bytes);
  return last ? member(last[1], last[0], depth) : 'null';
}

function fieldsOf(bytes: Buffer, layout: typeof LIST): [number, Buffer][] {
  const fields: [number, Buffer][] = [];
  for (const reader = new WireReader(bytes); reader.at < bytes.length;) {
    fields.push([reader.next(bytes.length, layout), bytes.subarray(reader.start, reader.at)]);
  }
  return fields;
}
