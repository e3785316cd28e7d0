import { hashText } from '../support/hash.ts';

/**
 * A scan's result is one Int32Array of rows, each a resource, a span, a span event or a log record.
 * A row is the columns below and then three cells for each wanted attribute: key and type, start, end. Values
 * stay in the request; a cell holds their position, and 0 stands for absent.
 */
export const Column = {
  /** The number of cells in the row. */
  Size: 0,
  Flags: 1,
  /** The row of the resource. */
  Resource: 2,
  /** For a span event, the row of its span. */
  Owner: 3,
  /** 0 for a span; for a span event, its place among the span's events, from 1; for a resource, its span count. */
  Ordinal: 4,
  TraceId: 5,
  SpanId: 6,
  ParentId: 7,
  StartTime: 8,
  /** For a resource, that of its last span or log record. */
  EndTime: 9,
  Name: 10,
  NameEnd: 11,
  StatusMessage: 12,
  StatusMessageEnd: 13,
  /** Filled in by the router: the shard's number, from 1, and an index into the batch's workflow ids. */
  Shard: 14,
  Workflow: 15,
  /** For a resource, in place of that: a hash that stands for its process, or 0. */
  Process: 15,
} as const;

export const HEADER_CELLS = 16;
export const ATTRIBUTE_CELLS = 3;

export const Flag = {
  Resource: 1,
  /** It has an attribute of an explicit event. */
  Marked: 2,
  /** A span with a marked span event. */
  Carrier: 4,
  Failed: 8,
  /** Set by the router when the workflow is the trace itself. */
  OwnTrace: 16,
  /** It has an attribute by which a framework's instrumentation is known. */
  Framework: 32,
  /** Its SDK dropped some of its attributes. */
  Trimmed: 64,
  /** A log record. Its ids are those of the span that it was written in. */
  Log: 128,
  /** An ordinary span in a framework's trace, of which only the ids and the end are kept. */
  Stray: 256,
  Ignored: 512,
} as const;

/** The field numbers of AnyValue. */
export const ValueType = {
  None: 0,
  String: 1,
  Bool: 2,
  Int: 3,
  Double: 4,
  Array: 5,
  Map: 6,
  Bytes: 7,
} as const;
export const VALUE_TYPE_MASK = 7;

/** The tags that an attribute with a string value is made of: two of KeyValue's and one of AnyValue's. */
export const KEY_TAG = 0x0a;
export const VALUE_TAG = 0x12;
export const STRING_TAG = 0x0a;

export interface AttributeKey {
  readonly name: string;
  /** Derived from the name, so that every thread agrees on it. The low bits are left for the type. */
  readonly id: number;
}

export function attributeKey(name: string): AttributeKey {
  return { name, id: (hashText(name) >>> 2) & ~VALUE_TYPE_MASK };
}

/** A log record's body is kept as if it were an attribute. */
export const LOG_BODY = attributeKey('(body)');
export const EVENT_NAME = attributeKey('event.name');

/** What a scan keeps: roots, spans and span events with a marker, and of those only these attributes. */
export interface Selection {
  markers: readonly AttributeKey[];
  frameworkMarkers?: readonly AttributeKey[];
  /** A span with one of these is not kept, whatever its trace. */
  ignored?: readonly AttributeKey[];
  keys: readonly AttributeKey[];
  /** From a sender's name for an attribute to ours. */
  aliases?: Record<string, string>;
}
