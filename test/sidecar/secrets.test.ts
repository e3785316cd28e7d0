import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { entriesOf } from '../../src/shard/journal/page.ts';
import { AgentRun } from '../support/agent-run.ts';
import { jsonRequest, protobufRequest, rounds, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { fileWith, newDirectory, node } from '../support/processes.ts';
import { Restartable } from '../support/restartable.ts';
import { clientOf, JSON_TYPE, ON_FREE_PORTS, PROTOBUF } from '../support/sidecar.ts';

const SECRET = 'hunter2xyzzy';
const FORMS = [
  SECRET,
  Buffer.from(SECRET, 'utf16le').toString('latin1'),
  ...['base64', 'hex'].map((form) => Buffer.from(SECRET).toString(form)),
];
const APPLICATION = { authorization: `Bearer app-${SECRET}` };
const OPERATOR = { authorization: `Bearer admin-${SECRET}` };

function runs() {
  const run = () => Object.assign(new AgentRun(), { given: `The password is ${SECRET}.` });
  return [
    run().agent('clerk', (each) =>
      each.times(6, () =>
        each.use('login', { key: SECRET }, `${SECRET} is wrong`, { remark: SECRET, error: SECRET }),
      ),
    ),
    run().times(6, (each) => each.turn('writer', `Use ${SECRET}.`).turn('editor', `Never use ${SECRET}.`)),
    run().ask('unlock', { key: SECRET }, 'keeper'),
    { spans: script(rounds(5, [`a send b ${SECRET}`, 'a wait_for b', 'b wait_for a'])) },
  ].flatMap(({ spans }) => spans);
}

function configOf(hook, backend, directory) {
  const to = (format, rest) => ({
    type: 'escalate',
    format,
    url: `${hook.url}/${SECRET}?key=${SECRET}`,
    headers: { 'x-key': SECRET },
    ...rest,
  });
  return {
    ...ON_FREE_PORTS,
    storage: { directory },
    log: { level: 'debug' },
    auth: { token: `app-${SECRET}`, admin_token: `admin-${SECRET}` },
    detectors: { grace: 0, stall: { after: '2s' } },
    exporters: {
      otlp: { endpoint: `${backend.url}/?key=${SECRET}`, forward: false, headers: { 'x-key': SECRET } },
    },
    resolvers: [
      to('standard', { secret: `whsec_${FORMS[2]}` }),
      to('slack'),
      to('pagerduty', { routing_key: SECRET }),
      to('alertmanager'),
      { type: 'escalate', url: `http://127.0.0.1:1/${SECRET}` },
    ],
  };
}

test('a secret in prompts and in the configuration is in no output and no stored file', async () => {
  // Both fail, so that every call stays stored, and quote what they were sent.
  const [hook, backend] = await Promise.all(
    [0, 1].map(() =>
      httpPeer(() => ({ status: 500, body: JSON.stringify({ message: SECRET }), headers: JSON_TYPE })),
    ),
  );
  const directory = newDirectory();
  const file = fileWith(JSON.stringify(configOf(hook, backend, directory)));
  const { child, nextLine, finished } = node('dist/cli/main.js', ['serve', '--config', file]);
  const sidecar = clientOf(JSON.parse(await nextLine()));
  const event = { type: 'send', workflow_id: 'rest', from_agent: 'a', message_body: SECRET };
  const answers = await Promise.all([
    sidecar.post('/v1/traces', protobufRequest(runs()), { ...PROTOBUF, ...APPLICATION }),
    sidecar.post('/v1/traces', JSON.stringify(jsonRequest(runs())).replace(`${SECRET}.`, `"${SECRET}`), {
      ...JSON_TYPE,
      ...APPLICATION,
    }),
    sidecar.post('/v1/traces', SECRET, { ...PROTOBUF, authorization: `Bearer ${SECRET}` }),
    sidecar.rest('/v1/events', event, APPLICATION),
    sidecar.rest('/v1/events', { ...event, type: SECRET }, APPLICATION),
    sidecar.admin('/v1/events', {
      method: 'POST',
      body: `{"message_body": ${SECRET}}`,
      headers: { ...JSON_TYPE, ...APPLICATION },
    }),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([200, 400, 401, 202, 400, 400]);
  const read = (path) => sidecar.admin(path, { headers: OPERATOR });
  const types = async () =>
    new Set((await (await read('/v1/detections?status=all')).json()).items.map(({ type }) => type));
  await expect.poll(types).toHaveLength(4);
  for (const path of ['/metrics', '/v1/detections?status=all', '/v1/groups', '/v1/stats', '/v1/graph/w'])
    answers.push(await read(path));
  // These are under way at the stop, and so are saved whole.
  await sidecar.post('/v1/traces', protobufRequest(runs()), { ...PROTOBUF, ...APPLICATION });

  for (const text of [
    `auth: { token: [${SECRET}] }`,
    `auth: { token: *${SECRET} }`,
    `auth: { token: "${SECRET}`,
  ]) {
    writeFileSync(file, text);
    child.kill('SIGHUP');
    while (!(await nextLine()).includes('not reloaded'));
  }
  const stored = () => readdirSync(directory).map((name) => readFileSync(join(directory, name), 'latin1'));
  const whileRunning = stored();
  child.kill('SIGTERM');
  while (await nextLine());
  const { stdout, stderr } = await finished;

  const outputs = {
    log: [stdout, stderr],
    answers: await Promise.all(answers.map((answer) => answer.text())),
    spans: backend.requests.map(({ body }) => body.toString('latin1')),
    // PagerDuty takes its key in the body.
    calls: hook.requests.map(({ body }) => body.toString().replace(`"routing_key":"${SECRET}"`, '')),
    files: [...whileRunning, ...stored()],
  };
  for (const [name, texts] of Object.entries(outputs)) {
    expect(texts.join(), name).toContain('clerk');
    for (const form of FORMS) expect(texts.join().includes(form), `${form} in ${name}`).toBe(false);
  }
});

test('the hashes of single words, which a dictionary would give away, are not stored', () => {
  const { pages } = new Restartable().send(runs()).restart();
  const steps = pages
    .flatMap(({ entries }) => entriesOf(entries))
    .flatMap(({ events }) => events())
    .flatMap(({ step }) => step ?? []);
  const wordings = steps.flatMap(({ said, asked }) => [said ?? [], asked ?? []].flat());
  expect(wordings.length).toBeGreaterThan(20);
  expect(wordings.flatMap(({ words }) => words)).toEqual([]);
});
