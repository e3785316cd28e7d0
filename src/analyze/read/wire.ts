import type { WireWriter } from '../../otlp/json/wire-writer.ts';
import { DELIMITED } from '../../otlp/wire-reader.ts';

/** More than a tag and any one number take. */
const FIELD_ROOM = 16;

export const tagOf = (field: number, wireType = DELIMITED): number => (field << 3) | wireType;

/** Leaves room for the number or length that follows. */
export function writeTag(out: WireWriter, field: number, wireType: number): void {
  out.ensure(FIELD_ROOM);
  out.varint(tagOf(field, wireType));
}

export function writeMessage(out: WireWriter, field: number, writeContent: () => void): void {
  writeTag(out, field, DELIMITED);
  const start = out.open(1);
  writeContent();
  out.close(start, 1);
}

export function writeText(out: WireWriter, field: number, text: string, encoding?: BufferEncoding): void {
  writeMessage(out, field, () => {
    out.ensure(3 * text.length);
    out.at += out.bytes.write(text, out.at, encoding);
  });
}

export function writeRaw(out: WireWriter, bytes: Buffer | undefined): void {
  if (bytes === undefined) return;
  out.ensure(bytes.length);
  out.at += bytes.copy(out.bytes, out.at);
}
