// Undoes https://opentelemetry.io/docs/specs/otel/common/mapping-to-non-otlp/ as Jaeger applies it.
// The field numbers are those of proto/trace.proto.
import { WireWriter } from '../../../otlp/json/wire-writer.ts';
import { DecodeError, FIXED64, VARINT } from '../../../otlp/wire-reader.ts';
import { writeMessage, writeTag, writeText } from '../wire.ts';

export type Fields = Record<string, unknown>;

const TRACE_ID_DIGITS = 32;
const SPAN_ID_DIGITS = 16;
const HEX = /^[0-9a-f]+$/i;
const INTEGER = /^-?\d{1,19}$/;
const KINDS: unknown[] = [undefined, 'internal', 'server', 'client', 'producer', 'consumer'];
const STATUS_CODES = ['UNSET', 'OK', 'ERROR'];

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value ? (value as Fields) : {};
const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);
const textOf = (value: unknown): string =>
  typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
const tagValue = (tags: Fields[], name: string): unknown => tags.find(({ key }) => key === name)?.value;

const out = new WireWriter(0);

/**
 * @returns bytes that are valid until the next call
 * @throws DecodeError
 */
export function jaegerToProtobuf(spans: unknown, processes: Fields): Buffer {
  out.at = 0;
  for (const [process, scopes] of grouped(listOf(spans), processes)) {
    writeMessage(out, 1, () => {
      writeMessage(out, 1, () => writeResource(fieldsOf(process)));
      for (const [scope, members] of scopes) writeMessage(out, 2, () => writeScope(scope, members));
    });
  }
  return out.bytes.subarray(0, out.at);
}

/** By process, and then by the name of the scope. */
function grouped(spans: Fields[], processes: Fields): Map<unknown, Map<string, Fields[]>> {
  const groups = new Map<unknown, Map<string, Fields[]>>();
  for (const span of spans) {
    const process = processes[textOf(span.processID)] ?? span.process;
    const tags = listOf(span.tags);
    const scope = textOf(tagValue(tags, 'otel.scope.name') ?? tagValue(tags, 'otel.library.name'));
    const scopes = groups.get(process) ?? new Map<string, Fields[]>();
    const members = scopes.get(scope) ?? [];
    members.push(span);
    groups.set(process, scopes.set(scope, members));
  }
  return groups;
}

function writeResource({ serviceName, tags }: Fields): void {
  if (typeof serviceName === 'string') writeAttribute(1, { key: 'service.name', value: serviceName });
  for (const tag of listOf(tags)) writeAttribute(1, tag);
}

function writeScope(name: string, spans: Fields[]): void {
  writeMessage(out, 1, () => writeText(out, 1, name));
  for (const span of spans) writeMessage(out, 2, () => writeSpan(span));
}

function writeSpan(span: Fields): void {
  const tags = listOf(span.tags);
  const traceId = idOf(span.traceID, TRACE_ID_DIGITS, 'traceID');
  const parent = parentOf(span, traceId);
  const start = nanosOf(span.startTime, 'startTime');
  writeText(out, 1, traceId, 'hex');
  writeText(out, 2, idOf(span.spanID, SPAN_ID_DIGITS, 'spanID'), 'hex');
  if (parent) writeText(out, 4, idOf(parent, SPAN_ID_DIGITS, 'parent'), 'hex');
  writeText(out, 5, textOf(span.operationName));
  writeInteger(6, Math.max(0, KINDS.indexOf(tagValue(tags, 'span.kind'))));
  writeTime(7, start);
  writeTime(8, start + nanosOf(span.duration ?? 0, 'duration'));
  for (const tag of tags) writeAttribute(9, tag);
  for (const log of listOf(span.logs)) writeMessage(out, 11, () => writeEvent(log));
  writeMessage(out, 15, () => writeStatus(tags));
}

/** A reference to another trace is a link. Of the others, a span's parent is the one it is a child of, if any. */
function parentOf({ references, parentSpanID }: Fields, traceId: string): unknown {
  const own = listOf(references).filter(
    ({ traceID }) => textOf(traceID ?? traceId).padStart(TRACE_ID_DIGITS, '0') === traceId,
  );
  return (own.find(({ refType }) => refType === 'CHILD_OF') ?? own[0])?.spanID ?? parentSpanID;
}

function writeEvent({ timestamp, fields }: Fields): void {
  const tags = listOf(fields);
  writeTime(1, nanosOf(timestamp, 'log timestamp'));
  writeText(out, 2, textOf(tagValue(tags, 'event')));
  for (const tag of tags) if (tag.key !== 'event') writeAttribute(3, tag);
}

function writeStatus(tags: Fields[]): void {
  const failed = textOf(tagValue(tags, 'error')) === 'true';
  const code = failed ? 'ERROR' : textOf(tagValue(tags, 'otel.status_code')).toUpperCase();
  writeText(out, 2, textOf(tagValue(tags, 'otel.status_description')));
  writeInteger(3, Math.max(0, STATUS_CODES.indexOf(code)));
}

function writeAttribute(field: number, { key, type, value }: Fields): void {
  writeMessage(out, field, () => {
    writeText(out, 1, textOf(key));
    writeMessage(out, 2, () => writeValue(type, value));
  });
}

/** Numbers and booleans may be quoted: Jaeger quotes the integers that a double would round. */
function writeValue(declared: unknown, value: unknown): void {
  const type = declared ?? (typeof value === 'boolean' ? 'bool' : typeof value);
  const text = textOf(value);
  if (type === 'bool') writeInteger(2, +(text === 'true'));
  else if ((type === 'int64' || type === 'number') && INTEGER.test(text)) writeInteger(3, BigInt(text));
  else if (type === 'float64' || type === 'number') {
    writeTag(out, 4, FIXED64);
    out.double(Number(text));
  } else if (type === 'binary') writeText(out, 7, text, 'base64');
  else writeText(out, 1, text);
}

function writeInteger(field: number, value: number | bigint): void {
  writeTag(out, field, VARINT);
  if (typeof value === 'number') out.varint(value);
  else out.varint(Number(BigInt.asUintN(32, value)), Number(BigInt.asUintN(32, value >> 32n)));
}

function writeTime(field: number, nanos: bigint): void {
  writeTag(out, field, FIXED64);
  out.view.setBigUint64(out.at, nanos, true);
  out.at += 8;
}

/** Jaeger drops leading zeros, and its own clients made 64-bit trace ids. */
function idOf(id: unknown, digits: number, name: string): string {
  if (typeof id === 'string' && id.length <= digits && HEX.test(id)) return id.padStart(digits, '0');
  throw new DecodeError(`invalid Jaeger span: its ${name} is not a hex id`);
}

function nanosOf(micros: unknown, name: string): bigint {
  const value = typeof micros === 'string' ? Number(micros) : micros;
  if (typeof value === 'number' && Number.isFinite(value)) return BigInt(Math.round(value)) * 1000n;
  throw new DecodeError(`invalid Jaeger span: its ${name} is not a number`);
}
