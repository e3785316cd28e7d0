import { NameTable } from '../name-table.ts';
import { type Phrase, phraseOf } from '../phrase.ts';
import { type FieldDescriptor, fieldsOf, valuesOf } from '../schema.ts';
import { DELIMITED, FIXED32, FIXED64, VARINT } from '../wire-reader.ts';

const WIRE_TYPES = {
  message: DELIMITED,
  string: DELIMITED,
  bytes: DELIMITED,
  id: DELIMITED,
  bool: VARINT,
  enum: VARINT,
  uint32: VARINT,
  sint32: VARINT,
  int64: VARINT,
  uint64: VARINT,
  fixed32: FIXED32,
  fixed64: FIXED64,
  sfixed64: FIXED64,
  double: FIXED64,
};
type Kind = keyof typeof WIRE_TYPES;

export interface Field {
  name: string;
  kind: Kind;
  tag: number;
  repeated: boolean;
  /** For a message, its fields. */
  fields: Fields | undefined;
  /** For an enum, its values by name. */
  values: Map<string, number> | undefined;
  /** Its key as nearly every sender writes it, from the opening quote to the colon. */
  key: Phrase;
  /** A KeyValue whose tag takes one byte, as all of OTLP's do. */
  isAttribute: boolean;
  /** The fields last seen first inside it and next after it. Senders repeat their order, so these are good guesses. */
  firstInside: Field | undefined;
  next: Field | undefined;
  /** How many bytes its length took last time. */
  lengthWidth: number;
}

export type Fields = NameTable<Field>;

const messages = new Map<string, Fields>();

/** A message's fields, under their lowerCamelCase and snake_case names. */
export function jsonFields(message: string): Fields {
  let fields = messages.get(message);
  if (fields) return fields;
  fields = new NameTable();
  // Registered before it is filled, because AnyValue contains itself.
  messages.set(message, fields);
  for (const descriptor of fieldsOf(message)) {
    const field = describe(descriptor);
    const snakeCase = field.name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    for (const name of new Set([field.name, snakeCase])) fields.add(name, field);
  }
  return fields;
}

function describe({ name, number, label, type, typeName }: FieldDescriptor): Field {
  // OTLP departs from protobuf's JSON mapping here: ids are hex, where other bytes are base64.
  const declared = type === 'TYPE_BYTES' && name.endsWith('Id') ? 'id' : type.slice(5).toLowerCase();
  // Taking the key itself gives an interned string, which the transcoder compares by identity.
  const kind = (Object.keys(WIRE_TYPES) as Kind[]).find((known) => known === declared);
  if (!kind) throw new Error(`the JSON reader does not handle ${type}`);
  return {
    name,
    kind,
    tag: (number << 3) | WIRE_TYPES[kind],
    key: phraseOf(`"${name}":`),
    isAttribute: typeName.endsWith('KeyValue') && number < 16,
    firstInside: undefined,
    next: undefined,
    lengthWidth: 1,
    repeated: label === 'LABEL_REPEATED',
    fields: kind === 'message' ? jsonFields(typeName) : undefined,
    values: kind === 'enum' ? new Map(valuesOf(typeName).map((each) => [each.name, each.number])) : undefined,
  };
}
