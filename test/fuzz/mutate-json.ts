// Changes an OTLP/JSON request token by token. The text is Latin-1, so that a character is a byte.
import { mutateBytes } from './mutate-bytes.ts';
import { pickSeed } from './seeds.ts';

// biome-ignore format: lists of words
const NUMBERS = [
  '0', '-0', '-1', '1.5', '1e3', '1e999', '1e-999', '4294967296', '9007199254740993', '9223372036854775808',
  '18446744073709551615', '18446744073709551616', '9'.repeat(400), '007', '-', 'NaN', '-Infinity',
];
// biome-ignore format: lists of words
const IN_STRINGS = [
  '\\ud800', '\\udc00', '\\ud83d\\ude00', '\\ud83d\\u0041', '\\u0000', '\\u00e9', '\\u12', '\\u', '\\n', '\\\\', '\\"', '\\/',
  '\\', '\xff', '\xc3', '\xe8\xaa\x9e', '\n', 'ab', 'x'.repeat(130), 'x'.repeat(17_000),
];
const VALUES = [
  'null',
  'true',
  '""',
  '{}',
  '[]',
  '[null]',
  '[{}]',
  '{"__proto__":{}}',
  '"STATUS_CODE_ERROR"',
  '"AQI="',
];
// biome-ignore format: lists of words
const KEYS = [
  '__proto__', 'constructor', '', 'key', 'value', 'values', 'stringValue', 'string_value', 'intValue', 'doubleValue',
  'boolValue', 'bytesValue', 'arrayValue', 'kvlistValue', 'attributes', 'events', 'name', 'traceId', 'parent_span_id',
  'status', 'code', 'flags', 'body', 'timeUnixNano', 'n\\u0061me',
];
const PUNCTUATION = [...'{}[],:"', ' ', '\r\n\t', '\xef\xbb\xbf'];

const KEY = /"\w+":/g;
const STRING = /(?<=:)"(?:[^"\\]|\\.)*"/g;
const NUMBER = /(?<=:"?)-?\d+(?="?[,}])/g;
const ANY_VALUE = /\{"(?:string|int)Value":(?:"(?:[^"\\]|\\.)*"|\d+)\}/g;
const OBJECT_START = /(?<=[[,])\{(?="\w+":)/g;
const MARK = /[{}[\],:]/g;

function find(text, pattern, random) {
  pattern.lastIndex = random.below(text.length);
  return pattern.exec(text) ?? pattern.exec(text);
}

const numberFrom = (random) => (random.chance(0.5) ? random.pick(NUMBERS) : `"${random.pick(NUMBERS)}"`);
const valueFrom = (random) => (random.chance(0.6) ? random.pick(VALUES) : numberFrom(random));

function within(string, random) {
  const at = random.between(1, string.length - 1);
  return string.slice(0, at) + random.pick(IN_STRINGS) + string.slice(at);
}

function nested(value, random) {
  const depth = random.pick([1, 2, 33, 46, 120]);
  const [open, close] = random.pick([
    ['{"arrayValue":{"values":[', ']}}'],
    ['{"kvlistValue":{"values":[{"key":"content","value":', '}]}}'],
    ['{"unknown":[', ']}'],
  ]);
  return open.repeat(depth) + value + close.repeat(depth);
}

const MUTATIONS = [
  [STRING, within],
  [STRING, within],
  [STRING, (_, random) => valueFrom(random)],
  [STRING, (was, random, donor) => find(donor, STRING, random)?.[0] ?? was],
  [NUMBER, (_, random) => random.pick(NUMBERS)],
  [KEY, (_, random) => `"${random.pick(KEYS)}":`],
  [KEY, (was) => was.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)],
  [KEY, (was, random) => `${was}${random.chance(0.5) ? 'null' : valueFrom(random)},${was}`],
  [KEY, (was, random) => `"${random.pick(KEYS)}":${valueFrom(random)},${was}`],
  [ANY_VALUE, nested],
  [ANY_VALUE, (_, random) => `{"${random.pick(['int', 'double'])}Value":${numberFrom(random)}}`],
  [ANY_VALUE, (was, random, donor) => find(donor, ANY_VALUE, random)?.[0] ?? was],
  [OBJECT_START, (was, random) => '{},'.repeat(random.pick([1, 200])) + was],
  [MARK, (was) => ` ${was}\n`],
  [MARK, (was, random) => random.pick(['', was]) + random.pick(PUNCTUATION)],
];

export function jsonInput(random) {
  const { signal, json } = pickSeed(random);
  const donor = pickSeed(random).json;
  const donorText = donor.toString('latin1');
  let text = json.toString('latin1');
  for (let left = random.between(1, 3); left > 0; left--) {
    const [pattern, change] = random.pick(MUTATIONS);
    const match = find(text, pattern, random);
    if (match === null) continue;
    const changed = change(match[0], random, donorText);
    // A request that ends inside a token is the one that tempts a reader past its end.
    const rest = random.chance(0.03)
      ? changed.slice(0, random.below(changed.length + 1))
      : changed + text.slice(match.index + match[0].length);
    text = text.slice(0, match.index) + rest;
  }
  const body = Buffer.from(text, 'latin1');
  return { signal, isJson: true, body: random.chance(0.1) ? mutateBytes(body, donor, random) : body };
}
