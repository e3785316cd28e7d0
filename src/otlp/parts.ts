// A large request is examined a part at a time, since the whole would be held three times over.
import { lengthOf } from '../support/chunks.ts';
import { type Field, fieldAt, MAX_HEADER_BYTES } from './field-header.ts';
import { WireWriter } from './json/wire-writer.ts';
import { DELIMITED } from './wire-reader.ts';

/** More than any request of real spans has. */
const MAX_FIELDS = 1_000_000;
const MAX_RESOURCE_SHARE = 0.25;
const GROUP = 1;
const [LABEL, ITEM, SCHEMA_URL] = [1, 2, 3];

type Range = [start: number, end: number];
type Located = Field & { start: number };

/** It is not laid out as senders do it. The scanner, which knows every layout, is left to judge. */
class Unusual extends Error {}

/** Cuts protobuf into requests of about `partBytes`, each span with its resource. No bytes are copied. */
export function partsOf(chunks: readonly Buffer[], partBytes: number): (readonly Buffer[])[] {
  try {
    return [...new Cutter(chunks, partBytes).parts()];
  } catch (error) {
    if (error instanceof Unusual) return [chunks];
    throw error;
  }
}

function wrapped(field: number, content: Buffer[]): Buffer[] {
  const header = new WireWriter(MAX_HEADER_BYTES);
  header.varint((field << 3) | DELIMITED);
  header.varint(lengthOf(content));
  return [header.bytes.subarray(0, header.at), ...content];
}

const rangeOf = ({ start, size }: Located): Range => [start, start + size];
const insideOf = ({ start, headerBytes, size }: Located): Range => [start + headerBytes, start + size];

class Cutter {
  private fieldsLeft = MAX_FIELDS;
  /** The chunk that was last read, and where it starts. */
  private index = 0;
  private offset = 0;
  private readonly chunks: readonly Buffer[];
  private readonly partBytes: number;

  constructor(chunks: readonly Buffer[], partBytes: number) {
    this.chunks = chunks;
    this.partBytes = partBytes;
  }

  *parts(): Generator<Buffer[]> {
    for (const run of this.runsIn([0, lengthOf(this.chunks)])) {
      if (Array.isArray(run)) yield this.slice(run);
      else yield* this.partsOfGroup(run);
    }
  }

  private *partsOfGroup(group: Located): Generator<Buffer[]> {
    const fields = [...this.fieldsIn(insideOf(group))];
    const resource = fields.flatMap((field) => (field.number === LABEL ? this.slice(rangeOf(field)) : []));
    const isUsual =
      group.number === GROUP && fields.every(({ number }) => number >= LABEL && number <= SCHEMA_URL);
    if (!isUsual || lengthOf(resource) > this.partBytes * MAX_RESOURCE_SHARE) throw new Unusual();
    const withResource = (scopes: Buffer[]): Buffer[] => wrapped(GROUP, [...resource, ...scopes]);
    for (const run of this.runsIn(insideOf(group))) {
      if (Array.isArray(run)) yield withResource(this.slice(run));
      else if (run.number !== ITEM) throw new Unusual();
      else {
        for (const items of this.runsIn(insideOf(run)))
          yield withResource(wrapped(ITEM, this.slice(Array.isArray(items) ? items : rangeOf(items))));
      }
    }
  }

  /** Stretches of whole fields that fit in a part, and by itself each field that does not. */
  private *runsIn([start, end]: Range): Generator<Range | Located> {
    let from = start;
    for (const field of this.fieldsIn([start, end])) {
      if (field.start + field.size - from <= this.partBytes) continue;
      if (field.start > from) yield [from, field.start];
      from = field.start;
      if (field.size <= this.partBytes) continue;
      yield field;
      from += field.size;
    }
    if (end > from) yield [from, end];
  }

  private *fieldsIn([first, end]: Range): Generator<Located> {
    for (let start = first; start < end;) {
      const chunk = this.seek(start);
      const at = start - this.offset;
      const field =
        at + MAX_HEADER_BYTES <= chunk.length
          ? fieldAt(chunk, at)
          : fieldAt(Buffer.concat(this.slice([start, Math.min(start + MAX_HEADER_BYTES, end)])), 0);
      if (field === undefined || start + field.size > end || this.fieldsLeft-- === 0) throw new Unusual();
      yield Object.assign(field, { start });
      start += field.size;
    }
  }

  private slice([start, end]: Range): Buffer[] {
    const pieces: Buffer[] = [];
    for (let at = start; at < end; at += (pieces.at(-1) as Buffer).length)
      pieces.push(this.seek(at).subarray(at - this.offset, end - this.offset));
    return pieces;
  }

  private seek(position: number): Buffer {
    const lengthAt = (index: number): number => (this.chunks[index] as Buffer).length;
    while (position < this.offset) this.offset -= lengthAt(--this.index);
    while (position >= this.offset + lengthAt(this.index)) this.offset += lengthAt(this.index++);
    return this.chunks[this.index] as Buffer;
  }
}
