// Protobuf by hand, for requests that are too large or too odd for an encoder.

export function varint(value) {
  const bytes = [];
  for (; value >= 0x80; value = Math.floor(value / 0x80)) bytes.push((value % 0x80) | 0x80);
  return Buffer.from([...bytes, value]);
}

export function delimited(field, ...parts) {
  const payload = Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  return Buffer.concat([varint(field * 8 + 2), varint(payload.length), payload]);
}

export const repeated = (bytes, count) => Buffer.alloc(bytes.length * count, bytes);

/** The inside of an AnyValue. */
export const text = (...parts) => delimited(1, ...parts);

export const attribute = (field, key, value) =>
  delimited(field, delimited(1, key), value ? delimited(2, value) : '');

/** A span's trace id and its own. */
export const IDS = Buffer.concat([delimited(1, 'a sixteen-byte i'), delimited(2, 'eight by')]);

/** @param spans each with its tag and length */
export const requestOf = (...spans) => delimited(1, delimited(2, ...spans));
