// Changes one field at any depth, and mends the lengths around it, so that the scanner gets as far as the change.
import protobuf from 'protobufjs';
import { REQUEST_MESSAGES } from '../../src/otlp/schema.ts';
import { delimited, repeated, varint } from '../otlp/wire.ts';
import { typeOf } from '../support/otlp.ts';
import { mutateBytes, spliced } from './mutate-bytes.ts';
import { pickSeed } from './seeds.ts';

const hex = (digits) => Buffer.from(digits, 'hex');
const NOTHING = Buffer.alloc(0);
const NUMBERS = [
  '00',
  '01',
  '02',
  '8000',
  'ffffffff0f',
  '8080808010',
  'ffffffffffffffffff01',
  'ff'.repeat(11),
].map(hex);
/** As times, 0, 1, 2^63 and 2^64-1. As doubles, also NaN and infinity. */
const WORDS = [
  '0000000000000000',
  '0100000000000000',
  '0000000000000080',
  'ffffffffffffffff',
  '000000000000f07f',
].map(hex);
const UNKNOWN_FIELDS = [
  'c00c01',
  'c10c0102030405060708',
  'c20c026869',
  'c50c01020304',
  'c30c0801c40c',
  'c30c',
  '00',
].map(hex);

/** Up to where the message is damaged, if it is. */
function fieldsOf(bytes) {
  const fields = [];
  try {
    for (const reader = protobuf.Reader.create(bytes); reader.pos < reader.len;) {
      const start = reader.pos;
      const tag = reader.uint32();
      const isDelimited = (tag & 7) === 2;
      const length = isDelimited ? reader.uint32() : 0;
      const inside = reader.pos;
      const end = (isDelimited ? reader.skip(length) : reader.skipType(tag & 7)).pos;
      fields.push({ tag, start, inside, end });
    }
  } catch {}
  return fields;
}

function nested(payload, depth) {
  let value = payload;
  for (let level = 0; level < depth; level++) value = delimited(5, delimited(1, value));
  return value;
}

function otherPayload({ tag, payload }, donor, random) {
  const wireType = tag & 7;
  if (wireType !== 2) return Buffer.concat([varint(tag), random.pick(wireType === 1 ? WORDS : NUMBERS)]);
  const change = random.pick([
    () => NOTHING,
    () => Buffer.alloc(payload.length, random.pick([0, 0x80, 0xff])),
    () => payload.subarray(0, random.below(payload.length)),
    () => repeated(payload.subarray(0, 64), random.pick([2, 5, 40])),
    () => nested(payload.subarray(0, 200), random.pick([1, 32, 34])),
    () => mutateBytes(payload, donor, random),
    () => mutateBytes(payload, donor, random),
  ]);
  return delimited(tag >>> 3, change());
}

function fieldFrom(donor, random) {
  const field = random.pick(fieldsOf(donor));
  if (field === undefined) return NOTHING;
  const isDeeper = (field.tag & 7) === 2 && random.chance(0.75);
  return isDeeper
    ? fieldFrom(donor.subarray(field.inside, field.end), random)
    : donor.subarray(field.start, field.end);
}

const FIELD_MUTATIONS = [
  otherPayload,
  otherPayload,
  otherPayload,
  otherPayload,
  () => NOTHING,
  ({ whole }, _, random) => repeated(whole, whole.length < 100 ? random.pick([2, 70]) : 2),
  ({ whole }, _, random) => Buffer.concat([random.pick(UNKNOWN_FIELDS), whole]),
  ({ whole }, donor, random) => Buffer.concat([whole, fieldFrom(donor, random)]),
  ({ tag, whole }, _, random) =>
    spliced(whole, 0, varint(tag).length, varint(random.between(1, 16) * 8 + (tag & 7))),
  ({ tag, whole }, _, random) =>
    spliced(whole, 0, varint(tag).length, varint(((tag & ~7) >>> 0) + random.below(8))),
  ({ tag, payload }, _, random) => {
    const near = varint(Math.max(0, payload.length + random.between(-4, 4)));
    return Buffer.concat([varint(tag), random.chance(0.7) ? near : random.pick(NUMBERS), payload]);
  },
];

function mutateMessage(bytes, type, donor, random) {
  const fields = fieldsOf(bytes);
  if (fields.length === 0) return mutateBytes(bytes, donor, random);
  const innerOf = ({ tag }) => (tag & 7) === 2 && type.fieldsById[tag >>> 3]?.resolve().resolvedType;
  // A read past the end of a field is most likely to leave the request if the field is its last.
  const field = random.chance(0.25) ? fields.at(-1) : random.pick(fields);
  const { tag, start, inside, end } = field;
  const [inner, payload] = [innerOf(field), bytes.subarray(inside, end)];
  if (inner instanceof protobuf.Type && random.chance(0.88))
    return spliced(bytes, start, end, delimited(tag >>> 3, mutateMessage(payload, inner, donor, random)));
  if (random.chance(0.08)) return Buffer.concat([spliced(bytes, start, end), bytes.subarray(start, end)]);
  const changed = random.pick(FIELD_MUTATIONS)(
    { tag, payload, whole: bytes.subarray(start, end) },
    donor,
    random,
  );
  return spliced(bytes, start, random.chance(0.1) ? bytes.length : end, changed);
}

export function protobufInput(random) {
  const { signal, protobuf: seed } = pickSeed(random);
  const [type, donor] = [typeOf(REQUEST_MESSAGES[signal]), pickSeed(random).protobuf];
  let body = seed;
  for (let left = random.between(1, 3); left > 0; left--) body = mutateMessage(body, type, donor, random);
  if (random.chance(0.1)) body = mutateBytes(body, donor, random);
  return { signal: random.chance(0.02) ? random.pick(['traces', 'logs', 'metrics']) : signal, body };
}
