import { type Field, fieldAt, MAX_HEADER_BYTES } from '../../otlp/field-header.ts';
import { WireWriter } from '../../otlp/json/wire-writer.ts';
import type { Faults } from './faults.ts';
import { type Input, ITEM_TOO_LARGE, MAX_ITEM_BYTES, RUN_BYTES } from './input.ts';
import { type Label, type Labelled, onceLabelled } from './labels.ts';
import { Damage, type Place, type Request, type Requests } from './request.ts';
import { ITEM_FIELDS, RESOURCE_FIELDS, SCOPE_FIELDS, signalOf } from './signal.ts';
import { writeMessage, writeRaw } from './wire.ts';

export const FRAME_PREFIX_BYTES = 4;
const LABEL_FIELD = 1;
const CUT_SHORT = 'the file ends in the middle of a request';
const NOT_PROTOBUF = 'not OTLP protobuf from here on';

interface Piece extends Labelled {
  labels: [resource: Label, scope: Label];
  place: Place;
}

/** Requests end to end are one request, and each of its resources is a request again. */
export class ProtobufReader {
  private readonly input: Input;
  private readonly faults: Faults;

  constructor(input: Input, faults: Faults) {
    this.input = input;
    this.faults = faults;
  }

  /** The Collector's file exporter puts its length before each request, so damage costs only that one. */
  async *frames(): Requests {
    const { input } = this;
    while (await input.has(1)) {
      if (!(await input.has(FRAME_PREFIX_BYTES))) return this.faults.add(CUT_SHORT, this.place);
      const length = input.take(FRAME_PREFIX_BYTES).readUInt32BE();
      const end = input.offset + length;
      yield* this.requests(end);
      await input.skipTo(end);
    }
  }

  async *requests(end = Number.POSITIVE_INFINITY): Requests {
    const { input } = this;
    try {
      while (input.offset < end && (Number.isFinite(end) || (await input.has(1)))) {
        const { place } = this;
        const field = await this.field(end);
        if (!RESOURCE_FIELDS.includes(field.number)) throw new Damage(NOT_PROTOBUF, place);
        if (field.size <= RUN_BYTES && (await input.has(field.size))) {
          const request = this.requestOf(input.take(field.size), place);
          if (request) yield request;
          continue;
        }
        for await (const piece of onceLabelled(this.resourcePieces(this.enter(field)))) {
          const request = this.requestOf(wrapped(piece), piece.place);
          if (request) yield request;
        }
      }
    } catch (error) {
      this.faults.blame(error);
    }
  }

  private requestOf(protobuf: Buffer, place: Place): Request | undefined {
    try {
      const signal = signalOf(protobuf);
      if (signal === 'traces' || signal === 'logs') return { signal, protobuf, place };
    } catch (error) {
      this.faults.blame(error, place);
    }
    return undefined;
  }

  private async *resourcePieces(end: number): AsyncGenerator<Piece> {
    const resource: Label = {};
    while (this.input.offset < end) {
      const field = await this.field(end);
      if (SCOPE_FIELDS.includes(field.number)) {
        yield* this.scopePieces(this.enter(field), resource);
        continue;
      }
      const bytes = await this.take(field);
      if (field.number === LABEL_FIELD) resource.bytes = bytes;
    }
  }

  private async *scopePieces(end: number, resource: Label): AsyncGenerator<Piece> {
    const scope: Label = {};
    while (this.input.offset < end) {
      const { place } = this;
      const field = await this.field(end);
      const isItem = ITEM_FIELDS.includes(field.number);
      const bytes = await this.take(isItem ? { ...field, size: this.sizeOfRun(field, end) } : field);
      if (isItem) yield { bytes, labels: [resource, scope], place };
      else if (field.number === LABEL_FIELD) scope.bytes = bytes;
    }
  }

  /** The first item, and those after it that lie whole in the window. */
  private sizeOfRun(first: Field, end: number): number {
    const { bytes, at, left, offset } = this.input;
    const room = Math.min(left, end - offset, RUN_BYTES);
    let { size } = first;
    for (;;) {
      const next = fieldAt(bytes, at + size);
      if (next?.number !== first.number || size + next.size > room) return size;
      size += next.size;
    }
  }

  /** The next field of a message that ends at `end`, left unread. */
  private async field(end: number): Promise<Field> {
    const { input } = this;
    const isNearEnd = !(await input.has(MAX_HEADER_BYTES));
    const field = fieldAt(input.bytes, input.at);
    if (field && input.offset + field.size <= end) return field;
    throw new Damage(isNearEnd ? CUT_SHORT : NOT_PROTOBUF, this.place);
  }

  private enter({ headerBytes, size }: Field): number {
    const end = this.input.offset + size;
    this.input.at += headerBytes;
    return end;
  }

  private async take({ size }: Field): Promise<Buffer> {
    if (size > MAX_ITEM_BYTES) throw new Damage(ITEM_TOO_LARGE, this.place);
    if (!(await this.input.has(size))) throw new Damage(CUT_SHORT, this.place);
    return this.input.take(size);
  }

  private get place(): Place {
    return { line: null, offset: this.input.offset };
  }
}

function wrapped({ bytes, labels: [resource, scope] }: Piece): Buffer {
  const labelBytes = (resource.bytes?.length ?? 0) + (scope.bytes?.length ?? 0);
  const out = new WireWriter(bytes.length + labelBytes + 4 * MAX_HEADER_BYTES);
  writeMessage(out, 1, () => {
    writeRaw(out, resource.bytes);
    writeMessage(out, 2, () => {
      writeRaw(out, scope.bytes);
      writeRaw(out, bytes);
    });
  });
  return out.bytes.subarray(0, out.at);
}
