import { DELIMITED } from './wire-reader.ts';

const MAX_VARINT_BYTES = 7;
export const MAX_HEADER_BYTES = 2 * MAX_VARINT_BYTES;

export interface Field {
  number: number;
  /** Of the tag and the length. */
  headerBytes: number;
  /** Of the header and the payload. */
  size: number;
}

/** Reads only the header, where WireReader needs the whole field. Above the items, every field is delimited. */
export function fieldAt(bytes: Buffer, start: number): Field | undefined {
  let at = start;
  const varint = (): number => {
    for (let value = 0, scale = 1; at < bytes.length && scale < 0x80 ** MAX_VARINT_BYTES; scale *= 0x80) {
      const byte = bytes[at++] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return -1;
  };
  const tag = varint();
  const length = varint();
  if (tag % 8 !== DELIMITED || length < 0) return undefined;
  return { number: Math.floor(tag / 8), headerBytes: at - start, size: at - start + length };
}
