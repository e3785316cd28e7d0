import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../src/config/load.ts';
import { silencingRule } from '../../src/page/text/rule.ts';
import { AgentRun } from '../support/agent-run.ts';
import { AWKWARD_NAMES, ringOf } from '../support/names.ts';
import { rounds, script } from '../support/otlp.ts';
import { launch } from '../support/sidecar.ts';

test('the page and all that it names are served with a strict policy, and asked about before reuse', async () => {
  const { admin } = await launch();
  const html = await (await admin('/')).text();
  const files = [...html.matchAll(/(?:src|href)="(.*?)"/g)].map(([, file]) => file);
  expect(files).toEqual(['icon.svg', 'style.css', 'page.js']);
  for (const file of ['', ...files]) {
    const response = await admin(`/${file}`);
    await response.bytes();
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-security-policy': expect.stringMatching(
        /^default-src 'none'(?!.*unsafe).*frame-ancestors 'none'/,
      ),
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-cache',
    });
    // Left to itself, fetch would ask for a fresh copy.
    const headers = { 'if-none-match': response.headers.get('etag'), 'cache-control': 'max-age=0' };
    expect((await admin(`/${file}`, { headers })).status).toBe(304);
  }
  expect(await (await admin('/licenses.txt')).text()).toMatch(/^preact$/m);
});

test.each([
  [undefined, [403, 403]],
  [{ token: 'app' }, [200, 401]],
  [{ admin_token: 'op' }, [200, 401]],
  ['none', [200, 200]],
])('beyond loopback with the auth %j, the page and its data get %j', async (auth, statuses) => {
  const { admin } = await launch({ auth, admin: { endpoint: '0.0.0.0:0' } });
  expect([(await admin('/')).status, (await admin('/v1/overview')).status]).toEqual(statuses);
});

const waiting = (names) => (sidecar, run) => sidecar.rest('/v1/events/batch', { events: ringOf(names, run) });
const repeating = (sidecar) =>
  sidecar.send(
    new AgentRun().agent('clerk', (run) => run.times(5, () => run.use('a: b', {}, 'same'))).spans,
    {
      'service.name': '${env:HOME}',
      'deployment.environment.name': 'null',
    },
  );

test.each([
  ['markup', waiting(AWKWARD_NAMES)],
  [
    'what YAML reads as other than text',
    waiting(['true', 'NULL', '1e3', '0x1F', '~', '.inf', '<<', '2027-01-01']),
  ],
  [
    'unseen characters',
    waiting(['a\nb', 'a\0b', 'a\u2028\u202eb', 'a\x7f\u{e0001}b', ' padded ', '\ufeffb']),
  ],
  ['white space at the ends of every name', waiting([' x', 'x\t'])],
  ['many agents', waiting(rounds(50, (at) => `a${at}`))],
  ['a tool, a service and an environment', repeating],
])('the rule to copy silences its detection and no other, with %s', async (_what, play) => {
  const sidecar = await launch();
  await play(sidecar, 'first');
  await sidecar.wait();
  const [detection] = await sidecar.detections();
  const config = `rules:\n${silencingRule(detection)}  - { match: { type: stall }, severity: info }\n`;
  expect(parseConfig(config).rules).toMatchObject([
    { match: { agents: detection.agents.slice(0, 12) } },
    { severity: 'info' },
  ]);
  sidecar.reload(parse(config));
  await play(sidecar, 'second');
  await sidecar.send(script(['x wait_for x']));
  await sidecar.wait();
  expect((await sidecar.detections()).map(({ agents }) => agents)).toEqual([['x'], detection.agents]);
});
