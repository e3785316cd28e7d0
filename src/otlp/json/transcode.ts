import { joined, lengthOf } from '../../support/chunks.ts';
import { phraseOf } from '../phrase.ts';
import { KEY_TAG, STRING_TAG, VALUE_TAG } from '../rows.ts';
import { REQUEST_MESSAGES, type Signal } from '../schema.ts';
import { TooLargeError } from '../wire-reader.ts';
import { type Field, type Fields, jsonFields } from './fields.ts';
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  JsonReader,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from './json-reader.ts';
import { encodeDigits, encodeScalar, isJsonLiteral } from './scalars.ts';
import { WireWriter } from './wire-writer.ts';

const MAX_DEPTH = 100;
/** More than a tag and any one number take. */
const FIELD_ROOM = 32;

/** A larger buffer is not kept for the next request. */
const MAX_KEPT_BYTES = 4 * 2 ** 20;
/** Only lists of numbers are longer in protobuf: a histogram's `0,` takes nine bytes. */
const MAX_GROWTH_BYTES = 16 * 2 ** 20;

const BEFORE_KEY = phraseOf('{"key":"');
const BEFORE_STRING = phraseOf(',"value":{"stringValue":"');

// Buffers that are used again are still in the processor's cache, and leave no garbage.
let keptInput = Buffer.alloc(0);
let keptOutput = new WireWriter(0);

/**
 * Rewrites an OTLP/JSON request as protobuf in one pass, so that both encodings share one scanner.
 * https://opentelemetry.io/docs/specs/otlp/#json-protobuf-encoding
 * @returns bytes that are valid until the next call
 * @throws DecodeError
 */
export function jsonToProtobuf(signal: Signal, chunks: readonly Buffer[]): Buffer {
  const json = joinedInKeptInput(chunks);
  // Pages take no memory until they are written, so a large request gets all that it may need, and is never moved.
  const capacity = json.length + 2 * FIELD_ROOM + (json.length > MAX_KEPT_BYTES ? MAX_GROWTH_BYTES : 0);
  const out = keptOutput.capacity >= capacity ? keptOutput : new WireWriter(capacity);
  out.at = 0;
  new Transcoder(json, out).request(jsonFields(REQUEST_MESSAGES[signal]));
  if (out.capacity <= MAX_KEPT_BYTES) keptOutput = out;
  return out.bytes.subarray(0, out.at);
}

function joinedInKeptInput(chunks: readonly Buffer[]): Buffer {
  const length = lengthOf(chunks);
  if (chunks.length === 1 || length > MAX_KEPT_BYTES) return joined(chunks);
  if (length > keptInput.length) keptInput = Buffer.allocUnsafe(length);
  let at = 0;
  for (const chunk of chunks) at += chunk.copy(keptInput, at);
  return keptInput.subarray(0, length);
}

class Transcoder {
  private readonly json: JsonReader;
  private readonly out: WireWriter;

  constructor(json: Buffer, out: WireWriter) {
    this.json = new JsonReader(json);
    this.out = out;
  }

  request(fields: Fields): void {
    this.object(fields, undefined, 0);
    this.json.expectEnd();
  }

  /** With no `fields`, the object is only checked: unknown keys are to be ignored. */
  private object(fields: Fields | undefined, parent: Field | undefined, depth: number): void {
    const { json } = this;
    if (!json.begin(OPEN_OBJECT, CLOSE_OBJECT)) return;
    let previous: Field | undefined;
    do {
      let field = previous === undefined ? parent?.firstInside : previous.next;
      if (field === undefined || !json.skip(field.key)) {
        field = this.key(fields, depth);
        if (previous !== undefined) previous.next = field;
        else if (parent !== undefined) parent.firstInside = field;
      }
      previous = field;
      if (field === undefined) this.ignore(depth + 1);
      else if (json.skipNull()) continue;
      else if (!field.repeated) this.value(field, depth);
      else if (json.begin(OPEN_ARRAY, CLOSE_ARRAY)) {
        do {
          const isRead = field.isAttribute && this.plainAttribute(field.tag, depth);
          if (!isRead) this.value(field, depth);
        } while (json.more(CLOSE_ARRAY));
      }
    } while (json.more(CLOSE_OBJECT));
  }

  /** The key is unescaped into the output's free space, looked up there, and written over. */
  private key(fields: Fields | undefined, depth: number): Field | undefined {
    const { json, out } = this;
    const start = this.makeRoom(depth);
    json.string(out);
    const field = fields?.find(out.view, start, out.at);
    out.at = start;
    json.expect(COLON);
    return field;
  }

  private value(field: Field, depth: number): void {
    const { json, out } = this;
    this.makeRoom(depth);
    if (field.tag < 0x80) out.bytes[out.at++] = field.tag;
    else out.varint(field.tag);
    const isDelimited = (field.tag & 7) === 2;
    const { lengthWidth } = field;
    const start = isDelimited ? out.open(lengthWidth) : out.at;
    if (field.fields !== undefined) this.object(field.fields, field, depth + 1);
    else if (field.kind === 'string') json.string(out);
    else if (field.kind === 'id') {
      if (!json.hex(out)) throw json.error(`${field.name} is not hex`);
    } else if (!encodeDigits(field, json, out)) {
      json.scalar(out);
      if (!encodeScalar(field, out, start)) throw json.error(`${field.name} is not a valid ${field.kind}`);
    }
    if (isDelimited) field.lengthWidth = out.close(start, lengthWidth);
  }

  /** Most of a request is attributes in this one form, read straight through. If it is not that, nothing is read. */
  private plainAttribute(tag: number, depth: number): boolean {
    const { json, out } = this;
    const from = json.at;
    const to = this.makeRoom(depth);
    if (json.skip(BEFORE_KEY)) {
      const attribute = out.openShort(tag);
      this.text(KEY_TAG);
      if (json.skip(BEFORE_STRING)) {
        const value = out.openShort(VALUE_TAG);
        this.text(STRING_TAG);
        out.close(value, 1);
        out.close(attribute, 1);
        if (json.takeTwice(CLOSE_OBJECT)) return true;
      }
    }
    json.at = from;
    out.at = to;
    return false;
  }

  private text(tag: number): void {
    const { out } = this;
    const start = out.openShort(tag);
    this.json.restOfString(out);
    out.close(start, 1);
  }

  private ignore(depth: number): void {
    const { json, out } = this;
    const start = this.makeRoom(depth);
    const first = json.peek();
    if (first === OPEN_OBJECT) this.object(undefined, undefined, depth);
    else if (first !== OPEN_ARRAY) {
      json.scalar(out);
      if (first !== QUOTE && !isJsonLiteral(out.bytes.toString('latin1', start, out.at))) {
        throw json.error('expected a value');
      }
      out.at = start;
    } else if (json.begin(OPEN_ARRAY, CLOSE_ARRAY)) {
      do this.ignore(depth + 1);
      while (json.more(CLOSE_ARRAY));
    }
  }

  private makeRoom(depth: number): number {
    if (depth > MAX_DEPTH) throw this.json.error(`nested more than ${MAX_DEPTH} levels deep`);
    if (this.out.at - this.json.at > MAX_GROWTH_BYTES)
      throw new TooLargeError('the request has too many numbers');
    this.out.ensure(this.json.left + FIELD_ROOM);
    return this.out.at;
  }
}
