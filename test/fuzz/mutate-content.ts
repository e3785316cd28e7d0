// Makes sound requests whose attributes hold what no instrumentation would write.
import { ATTRIBUTE_NAMES } from '../../src/dialects/registry.ts';
import { REQUEST_MESSAGES } from '../../src/otlp/schema.ts';
import { encode } from '../support/otlp.ts';
import { mutateBytes } from './mutate-bytes.ts';
import { pickItems, requestOf, SEEDS } from './seeds.ts';

const NAMES = [...ATTRIBUTE_NAMES];
const TIMES = ['0', '1', '9223372036854775808', '18446744073709551615'];
/** Stands for a number that JSON can spell and JavaScript cannot. */
const HUGE = JSON.rawJSON('1e999');
// biome-ignore format: a list of values
const ODD_VALUES = [
  null, true, false, 0, -1, 0.5, 2 ** 53, -1e300, HUGE, '', ' ', '{}', '[', '"', '{"', "{'a': 1}", '\ud800', 'a\udc00', '\0',
  '\0agent', '__REDACTED__', '1e999', '-1', '|||', ':', '語語語', '\\'.repeat(99), 'try 1 '.repeat(60), 'n'.repeat(300), [], [[]],
  [null], {}, { toString: 1, valueOf: 1 }, { length: 1e9 }, JSON.parse('{"__proto__":{"role":"user"}}'),
];

const isNested = (value) => typeof value === 'object' && value !== null && value !== HUGE;

function parsed(text) {
  if (!/^[[{]/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function plainOf({ stringValue, intValue, arrayValue, kvlistValue } = {}) {
  if (arrayValue) return arrayValue.values.map(plainOf);
  if (kvlistValue)
    return Object.fromEntries(kvlistValue.values.map(({ key, value }) => [key, plainOf(value)]));
  return stringValue === undefined ? Number(intValue ?? 0) : parsed(stringValue);
}

/** protobufjs writes nothing deeper than about this, so the rest is given as JSON. */
const MAX_STRUCTURE_DEPTH = 20;

function anyValueOf(value, depth = 0) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number')
    return Number.isSafeInteger(value) ? { intValue: value } : { doubleValue: value };
  if (!isNested(value)) return value === HUGE ? { doubleValue: Number.POSITIVE_INFINITY } : {};
  if (depth === MAX_STRUCTURE_DEPTH) return { stringValue: JSON.stringify(value) };
  if (Array.isArray(value))
    return { arrayValue: { values: value.map((each) => anyValueOf(each, depth + 1)) } };
  return {
    kvlistValue: {
      values: Object.entries(value).map(([key, each]) => ({ key, value: anyValueOf(each, depth + 1) })),
    },
  };
}

/** The seeds' own keys and words, and those that only other SDKs use. */
// biome-ignore format: a list of words
const words = new Set([
  '__proto__', 'constructor', 'toJSON', 'lc', 'kwargs', 'data', 'generations', 'choices', 'usage', 'object', 'response',
  'lg_name', 'Command', 'update', 'goto', 'inputs', 'functionCall', 'reasoning', 'human', 'status', 'error', 'round',
]);
function collectWords(value) {
  if (typeof value === 'string' && /^[a-z][a-z_.]{0,30}$/i.test(value)) words.add(value);
  else if (isNested(value)) for (const each of Object.entries(value).flat()) collectWords(each);
}
for (const { items = [] } of SEEDS)
  for (const { attributes } of items)
    for (const { key, value } of attributes) if (ATTRIBUTE_NAMES.has(key)) collectWords(plainOf(value));
const WORDS = [...words];

function borrowed(random) {
  let value = plainOf(random.pick(random.pick(pickItems(random).items).attributes)?.value);
  while (isNested(value) && random.chance(0.5)) value = random.pick(Object.values(value));
  return value ?? null;
}

function mutateText(value, random) {
  const bytes = Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));
  return mutateBytes(bytes, bytes, random).toString();
}

const VALUE_MUTATIONS = [
  (_, random) => random.pick(ODD_VALUES),
  (_, random) => random.pick(ODD_VALUES),
  (_, random) => random.pick(WORDS),
  (_, random) => borrowed(random),
  mutateText,
  (value) => JSON.stringify(value),
  (value) => [value, value],
  (value, random) => ({ [random.pick(WORDS)]: value }),
  (value, random) => ({
    ...(isNested(value) && value),
    [random.pick(WORDS)]: random.pick(random.pick([ODD_VALUES, WORDS])),
  }),
  (value, random) => Array.from({ length: random.pick([1, 15, 40]) }).reduce((inner) => [inner], value),
  (value) => ['before', { role: 'user', content: value }],
];

function mutateValue(value, random) {
  const inner = typeof value === 'string' ? parsed(value) : value;
  if (inner !== value && random.chance(0.7)) return JSON.stringify(mutateValue(inner, random));
  const key = isNested(value) && random.chance(0.8) ? random.pick(Object.keys(value)) : undefined;
  if (key === undefined) return random.pick(VALUE_MUTATIONS)(value, random);
  if (Array.isArray(value)) return value.with(key, mutateValue(value[key], random));
  const { [key]: was, ...others } = value;
  return random.chance(0.1) ? others : { ...value, [key]: mutateValue(was, random) };
}

function mutateAnyValue(anyValue, random) {
  const value = mutateValue(plainOf(anyValue), random);
  if (random.chance(0.03)) return { bytesValue: Buffer.from(JSON.stringify(value)) };
  return isNested(value) && random.chance(0.85) ? { stringValue: JSON.stringify(value) } : anyValueOf(value);
}

/** Like the mutations below, it gives only the fields that change. */
function mutateAttribute({ attributes = [] }, random) {
  if (attributes.length === 0) return {};
  const at = random.below(attributes.length);
  const { key, value } = attributes[at];
  if (random.chance(0.08)) return { attributes: attributes.toSpliced(at, 1) };
  if (random.chance(0.08)) return { attributes: [...attributes, { key: random.pick(NAMES), value }] };
  return { attributes: attributes.with(at, { key, value: mutateAnyValue(value, random) }) };
}

function mutateContent(item, random) {
  if (item.body && random.chance(0.7)) return { body: mutateAnyValue(item.body, random) };
  if (!item.events?.length || random.chance(0.5)) return mutateAttribute(item, random);
  const at = random.below(item.events.length);
  return {
    events: item.events.with(at, { ...item.events[at], ...mutateAttribute(item.events[at], random) }),
  };
}

/** One of each type, and those on which a conversion throws. */
const WRONG_TYPES = [null, 1, 'n'.repeat(300), [], [null], {}, { toString: 1, valueOf: 1 }];

function scattered(value, random) {
  if (random.chance(0.1)) return random.pick(WRONG_TYPES);
  if (!isNested(value)) return value;
  if (Array.isArray(value)) return value.map((each) => scattered(each, random));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, scattered(each, random)]));
}

/** Changes a tenth of the values in all of an item's JSON, since one change seldom hits a given field. */
function scatterWrongTypes({ attributes }, random) {
  const scatteredIn = (attribute) => {
    const value = ATTRIBUTE_NAMES.has(attribute.key) && plainOf(attribute.value);
    if (!isNested(value)) return attribute;
    return { key: attribute.key, value: { stringValue: JSON.stringify(scattered(value, random)) } };
  };
  return { attributes: attributes.map(scatteredIn) };
}

const OTHER_MUTATIONS = [
  (_, random) => ({
    [random.pick(['startTimeUnixNano', 'endTimeUnixNano', 'timeUnixNano'])]: random.pick(TIMES),
  }),
  (_, random) => ({ startTimeUnixNano: random.pick(TIMES), endTimeUnixNano: random.pick(TIMES) }),
  (_, random, items) => ({ [random.pick(['spanId', 'parentSpanId'])]: random.pick(items).spanId }),
  () => ({ parentSpanId: undefined }),
  (_, random) => ({ name: random.pick(WORDS), droppedAttributesCount: random.below(2) }),
  (_, random) => ({ status: { code: 2, message: mutateText(borrowed(random), random) } }),
  ({ attributes }, random) => ({
    attributes: [...random.pick(pickItems(random).items).attributes, ...attributes],
  }),
];

export function contentInput(random) {
  const { signal, resource, items: seeds } = pickItems(random);
  const items = [...seeds];
  for (let left = random.between(1, 4); left > 0; left--) {
    const first = random.below(items.length);
    const { name } = items[first];
    const mutate = random.pick([
      mutateContent,
      mutateContent,
      scatterWrongTypes,
      random.pick(OTHER_MUTATIONS),
    ]);
    const change = mutate(items[first], random, items);
    // The same change on every lap keeps a loop a loop, so that odd content is also described in findings.
    const shapeOf = (item) => item.attributes.map(({ key }) => key).join();
    const shape = random.chance(0.3) ? shapeOf(items[first]) : undefined;
    for (const [at, item] of items.entries()) {
      if (at === first || (shape !== undefined && item.name === name && shapeOf(item) === shape))
        items[at] = { ...item, ...change };
    }
  }
  const sender = random.chance(0.05) ? mutateAttribute(resource, random) : resource;
  return { signal, body: encode(REQUEST_MESSAGES[signal], requestOf(signal, sender, items)) };
}
