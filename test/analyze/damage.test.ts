import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { jsonRequest, protobufRequest, span } from '../support/otlp.ts';
import { framed, jaegerTrace, lines, read } from './files.ts';

const named = (...names) => names.map((name) => span({ name, attributes: { prompt: 'SECRET' } }));
const line = (...names) => lines([jsonRequest(named(...names))]);
const ZSTD = Buffer.from('28b52ffd0458', 'hex');

async function outcomeOf(content) {
  const { spans, problems } = await read(content);
  expect(JSON.stringify(problems)).not.toContain('SECRET');
  return { names: spans.map(({ name }) => name).join(''), problems };
}

test('wherever a line is cut, the lines round it are read and it is named', async () => {
  const middle = line('b').trimEnd();
  for (let length = 1; length < middle.length; length++) {
    expect(await outcomeOf(`${line('a')}${middle.slice(0, length)}\n${line('c')}`)).toMatchObject({
      names: expect.stringMatching(/^ab?c$/),
      problems: [{ line: 2 }],
    });
  }
});

test.each([
  ['JSON', Buffer.from(line('a', 'b').trimEnd())],
  ['Jaeger', Buffer.from(JSON.stringify(jaegerTrace(named('a', 'b'), 'desk')))],
  ['protobuf', protobufRequest(named('a', 'b'))],
  ['a frame', framed(protobufRequest(named('a', 'b')))],
])('wherever %s ends early, that is a problem, and its whole spans are read', async (_, content) => {
  const seen = new Set();
  for (let length = 0; length < content.length; length++) {
    const { names, problems } = await outcomeOf(content.subarray(0, length));
    expect(problems).toHaveLength(1);
    seen.add(names);
  }
  expect(seen).toContain('a');
});

test('a bad span costs only itself, and is placed', async () => {
  const [a, b, c] = named('a', 'b', 'c');
  const text = JSON.stringify(jsonRequest([a, { ...b, traceId: 'SECRET' }, c]), null, 1);
  const offset = text.lastIndexOf('{', text.indexOf('"traceId": "SECRET"'));
  expect(await outcomeOf(text)).toEqual({
    names: 'ac',
    problems: [
      {
        line: text.slice(0, offset).split('\n').length,
        offset,
        message: 'invalid OTLP/JSON: traceId is not hex',
      },
    ],
  });
});

test('junk before, between and after lines is named', async () => {
  expect(await outcomeOf(`SECRET\n${line('a')}\0\0\0\n${line('b')}SECRET`)).toMatchObject({
    names: 'ab',
    problems: [1, 3, 5].map((line) => ({ line, message: 'text that is not a JSON document' })),
  });
});

test('junk after protobuf is placed', async () => {
  const request = protobufRequest(named('a'));
  expect(await outcomeOf(Buffer.concat([request, Buffer.from('SECRET'.repeat(9))]))).toEqual({
    names: 'a',
    problems: [{ line: null, offset: request.length, message: 'not OTLP protobuf from here on' }],
  });
});

test('a damaged frame costs only itself', async () => {
  const frames = [protobufRequest(named('a')), Buffer.from('SECRET'), protobufRequest(named('b'))].map(
    framed,
  );
  expect(await outcomeOf(Buffer.concat(frames))).toMatchObject({
    names: 'ab',
    problems: [{ offset: frames[0].length + 4 }],
  });
});

test('a gzip that is cut short gives all that it holds', async () => {
  expect(await outcomeOf(gzipSync(line('a') + line('b')).subarray(0, -8))).toMatchObject({
    names: 'ab',
    problems: [{ message: 'the gzip is damaged or cut short (unexpected end of file)' }],
  });
});

test('a flood of problems is counted', async () => {
  const { problems } = await outcomeOf(`${line('a')}junk\n`.repeat(50));
  expect([problems.length, problems.at(-1).message]).toEqual([11, '40 more parts cannot be read']);
});

test.each([
  ['nothing', '', 'it is empty'],
  ['zstd', ZSTD, 'zstd'],
  ["the Collector's zstd", framed(ZSTD), 'zstd'],
  ['a zip', 'PK\x03\x04', 'archive'],
  ['a picture', Buffer.from('89504e470d0a1a0a', 'hex'), 'neither JSON nor OTLP protobuf'],
  ['prose', 'SECRET', 'no spans'],
  ['other JSON', '{"spans":[{"SECRET":1}]}', 'no spans'],
  ['an empty request', '{"resourceSpans":[]}\n', 'no spans'],
  ["Jaeger's answer for an unknown trace", '{"data":null,"errors":[{"code":404}]}', 'no spans'],
  ['deep arrays', '['.repeat(100_000), 'no spans'],
])('a file of %s has its cause named', async (_, content, cause) => {
  expect((await outcomeOf(content)).problems).toMatchObject([{ message: expect.stringContaining(cause) }]);
});
