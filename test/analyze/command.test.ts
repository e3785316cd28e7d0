import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { DEADLOCK, EXCHANGE, jsonRequest, protobufRequest, rounds, script, span } from '../support/otlp.ts';
import { fileWith, node } from '../support/processes.ts';
import { directoryWith, jaegerTrace, lines } from './files.ts';

const start = (...args) => node(manifest.bin.tangle, ['analyze', ...args]);
const analyze = (...args) => start(...args).finished;
const healthy = () => fileWith(protobufRequest([span({})]));
const deadlocked = () => fileWith(protobufRequest(script(DEADLOCK)));

test('clean traces exit with 0, and write nothing to stderr', async () => {
  const stdout = expect.stringMatching(/^Clean: .* 1 span from 1 file/m);
  expect(await analyze(healthy())).toEqual({ code: 0, stdout, stderr: '' });
});

test('a directory is one body of traces, and its other files are passed over', async () => {
  const [first, second] = script(DEADLOCK);
  const directory = directoryWith({
    b: JSON.stringify({ data: [jaegerTrace([first], 'desk')] }),
    a: protobufRequest([second], { 'service.name': 'desk' }),
    'expect.json': '{"must_report":"deadlock"}',
  });
  const { code, stdout, stderr } = await analyze('--json', directory);
  expect([code, stderr]).toEqual([1, expect.stringContaining('expect.json: passed over')]);
  expect(JSON.parse(stdout)).toMatchObject({
    spans: 2,
    files: ['a', 'b'].map((name) => ({ file: join(directory, name), spans: 1 })),
    detections: [{ signature: 'deadlock:a:b', severity: 'critical', workflow_id: 'w', service: 'desk' }],
    blind_spots: [],
    passed_over: [{ file: join(directory, 'expect.json') }],
    problems: [],
  });
});

test('- is standard input', async () => {
  const { child, finished } = start('-');
  child.stdin.end(lines([jsonRequest(script(rounds(8, EXCHANGE)))]));
  expect(await finished).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^WARNING livelock: writer/),
  });
});

test('rules in the config decide the exit code', async () => {
  const config = fileWith('rules: [{ match: { type: deadlock }, severity: info }]');
  const stdout = expect.stringContaining('INFO deadlock');
  expect(await analyze('--config', config, deadlocked())).toMatchObject({ code: 0, stdout });
});

test('bad input exits with 2, and the rest is still reported', async () => {
  const missing = `${healthy()}\x1b[2J`;
  const request = protobufRequest([span({}), span({ name: 'mark' })]);
  request[request.indexOf('mark') - 1] = 0x7f;
  const badSpan = fileWith(request);
  const { code, stdout, stderr } = await analyze('--json', missing, badSpan, deadlocked());
  expect([code, stderr]).toEqual([2, expect.stringContaining('\\u001b[2J: no such file or directory\n')]);
  expect(JSON.parse(stdout)).toMatchObject({
    detections: [{ type: 'deadlock' }],
    problems: [
      { file: missing },
      { file: badSpan, offset: 0, message: expect.stringContaining('invalid protobuf') },
    ],
  });
});

test('log records count beside spans, but not alone', async () => {
  const logs = fileWith(lines([{ resourceLogs: [{ scopeLogs: [{ logRecords: [{}] }] }] }]));
  expect(await analyze(logs, healthy())).toMatchObject({ code: 0 });
  expect(await analyze(logs)).toMatchObject({ code: 2, stderr: expect.stringContaining('only log records') });
});

test.each([
  ['no file', () => [], 'missing required argument'],
  ['an unknown option', () => ['--jsno', healthy()], 'unknown option'],
  ['a bad config', () => ['--config', fileWith('detectorz: {}'), healthy()], ':1: detectorz: unknown key'],
  ['a directory without traces', () => [directoryWith({ 'notes.txt': 'hello' })], 'holds no trace files'],
  ['a damaged file in a directory', () => [directoryWith({ a: '{"resourceSpans":[' })], 'line 1, byte 18'],
])('%s exits with 2', async (_, args, cause) => {
  expect(await analyze(...args())).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test('a reader that leaves early does not change the exit code', async () => {
  const { child, finished } = start(healthy());
  child.stdout.destroy();
  expect(await finished).toMatchObject({ code: 0, stderr: '' });
});
