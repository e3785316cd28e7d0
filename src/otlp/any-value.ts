import { ValueType } from './rows.ts';
import { DELIMITED as D, DecodeError, FIXED64, layoutOf, VARINT, WireReader } from './wire-reader.ts';

export const KEY_VALUE = layoutOf({ 1: D, 2: D });
export const ANY_VALUE = layoutOf({ 1: D, 2: VARINT, 3: VARINT, 4: FIXED64, 5: D, 6: D, 7: D });
/** ArrayValue and KeyValueList. */
const LIST = layoutOf({ 1: D });
const MAX_DEPTH = 32;
/** In one piece of content. Each takes tens of bytes once it is read, however few it was sent in. */
export const MAX_CONTENT_VALUES = 500_000;

/**
 * The member of an AnyValue that lies between two positions.
 * Undefined if it is malformed, too deep or has too many values.
 */
export function jsonOf(bytes: Buffer, type: number, start: number, end: number): string | undefined {
  try {
    return new ValueReader(bytes).member(type, start, end, 0);
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

/** Texts are added together and never joined, since a join would copy them again at each level. */
class ValueReader {
  private readonly bytes: Buffer;
  private readonly reader: WireReader;
  private values = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.reader = new WireReader(bytes);
  }

  member(type: number, start: number, end: number, depth: number): string {
    const { bytes } = this;
    if (depth > MAX_DEPTH) throw new DecodeError('a value is nested too deeply');
    if (type === ValueType.Bool) return String(bytes[start] !== 0);
    if (type === ValueType.Double) return JSON.stringify(bytes.readDoubleLE(start));
    if (type === ValueType.Array) return `[${this.items(type, start, end, depth + 1)}]`;
    if (type === ValueType.Map) return `{${this.items(type, start, end, depth + 1)}}`;
    if (type !== ValueType.Int) return JSON.stringify(bytes.toString('utf8', start, end));
    let value = 0n;
    for (let at = end - 1; at >= start; at--) value = (value << 7n) | BigInt((bytes[at] as number) & 0x7f);
    return BigInt.asIntN(64, value).toString();
  }

  private items(type: number, start: number, end: number, depth: number): string {
    const { reader } = this;
    let json = '';
    for (reader.at = start; reader.at < end;) {
      if (reader.next(end, LIST) !== 1) continue;
      if (++this.values > MAX_CONTENT_VALUES) throw new DecodeError('a value has too many parts');
      const itemEnd = reader.enter();
      if (json !== '') json += ',';
      json += type === ValueType.Array ? this.anyValue(itemEnd, depth) : this.entry(itemEnd, depth);
      reader.at = itemEnd;
    }
    return json;
  }

  private entry(end: number, depth: number): string {
    const { reader } = this;
    let key = '';
    let valueStart = end;
    let valueEnd = end;
    while (reader.at < end) {
      const field = reader.next(end, KEY_VALUE);
      if (field === 1) key = this.bytes.toString('utf8', reader.start, reader.at);
      if (field !== 2) continue;
      valueStart = reader.start;
      valueEnd = reader.at;
    }
    reader.at = valueStart;
    return `${JSON.stringify(key)}:${this.anyValue(valueEnd, depth)}`;
  }

  private anyValue(end: number, depth: number): string {
    const { reader } = this;
    let type: number = ValueType.None;
    let memberStart = end;
    let memberEnd = end;
    while (reader.at < end) {
      const field = reader.next(end, ANY_VALUE);
      if (field > ValueType.Bytes) continue;
      type = field;
      memberStart = reader.start;
      memberEnd = reader.at;
    }
    return type === ValueType.None ? 'null' : this.member(type, memberStart, memberEnd, depth);
  }
}
