import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { DEADLOCK, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { launch } from '../support/sidecar.ts';

const ADMIN = {
  endpoint: '127.0.0.1:0',
  external_url: 'https://ops.example.com/tangle',
  trace_url: 'https://traces.example.com/explore?left={"query":"{trace_id}"}&a|b',
};

async function deadlocked(config) {
  const sidecar = await launch({ ...config, detectors: { grace: 0 } });
  await sidecar.send(script(DEADLOCK));
  const [detection] = await sidecar.detections();
  return { sidecar, detection };
}

test('by default a detection links to the admin port, and to no trace', async () => {
  const { sidecar, detection } = await deadlocked({});
  expect(detection.url).toBe(`http://${sidecar.addresses.admin}/#/detections/${detection.id}`);
  expect(detection.trace_url).toBeNull();
});

test("a port on every interface goes by the host's name", async () => {
  const { detection } = await deadlocked({ admin: { endpoint: '0.0.0.0:0' }, auth: 'none' });
  expect(new URL(detection.url).hostname).toBe(hostname().toLowerCase());
});

test('stored detections follow a reloaded address', async () => {
  const { sidecar, detection } = await deadlocked({});
  sidecar.reload({ admin: ADMIN });
  expect(await sidecar.get(`/v1/detections/${detection.id}`)).toMatchObject({
    url: `https://ops.example.com/tangle/#/detections/${detection.id}`,
    trace_url: `https://traces.example.com/explore?left={"query":"${detection.trace_id}"}&a|b`,
  });
});

test.for([
  ['standard', ({ data }) => [data.url, data.trace_url]],
  ['pagerduty', ({ links }) => links.map(({ href }) => href)],
  ['alertmanager', ([alert]) => [alert.generatorURL, alert.annotations.trace_url]],
  [
    'slack',
    ({ blocks }) =>
      [...blocks.at(-1).text.text.matchAll(/<([^|]+)\|/g)].map(([, href]) =>
        href.replace('&amp;', '&').replace('%7C', '|'),
      ),
  ],
])('a %s call carries both links', async ([format, linksIn]) => {
  const hook = await httpPeer();
  const key = format === 'pagerduty' ? { routing_key: 'R0UT1NG' } : {};
  const resolvers = [{ type: 'escalate', url: hook.url, format, ...key }];
  const { detection } = await deadlocked({ admin: ADMIN, resolvers });
  const [{ body }] = await hook.received(1);
  expect(linksIn(JSON.parse(body))).toEqual([detection.url, detection.trace_url]);
});

test.for([
  ['external_url', 'https://ops.example.com/#/groups'],
  ['external_url', 'ops.example.com'],
  ['trace_url', 'https://traces.example.com/trace/'],
  ['trace_url', 'javascript:alert("{trace_id}")'],
])('%s may not be %s', ([key, value]) => {
  expect(() => parseConfig(JSON.stringify({ admin: { [key]: value } }))).toThrow(`admin.${key}`);
});
