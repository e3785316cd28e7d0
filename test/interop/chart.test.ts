import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { planMemory } from '../../src/memory/plan.ts';
import { fileWith, inProject, newDirectory, node } from '../support/processes.ts';
import { CHART, EVERYTHING, FLEET, helm, render } from './shipping/chart.ts';
import { run } from './shipping/commands.ts';
import { environmentOf, find } from './shipping/pod.ts';

const templateOf = (objects, kind) => find(objects, kind).spec.template;
const containerOf = (objects, kind) => templateOf(objects, kind).spec.containers[0];
const textOf = (path) => readFileSync(inProject(path), 'utf8');
const TLS = { cert_file: 'tls.crt', key_file: 'tls.key' };
const TLS_ON_GRPC = { receivers: { otlp: { protocols: { grpc: { tls: TLS } } } } };
const SECURE_BALANCER = { load_balancing: { protocol: { otlp: { tls: { insecure: false } } } } };
const exportingToTls = (exporters) => ({
  config: TLS_ON_GRPC,
  collector: { enabled: true, config: { exporters } },
});

test.each([
  ['the defaults', {}],
  ['everything on', EVERYTHING],
  ['a routing tier of your own', { replicaCount: 2, externalRouting: true, persistence: { enabled: false } }],
  ['no replicas', { replicaCount: 0 }],
  ['IPv6', { listenAddress: '[::]', memory: '2Gi', config: { detectors: { workers: 4 } } }],
])('with %s, the chart passes a strict lint and its configuration is valid', async (_, values) => {
  expect(await helm(['lint', '--strict', CHART], { values })).toContain('0 chart(s) failed');
  const objects = await render(values);
  const tokens = newDirectory();
  for (const name of ['token', 'admin-token']) writeFileSync(join(tokens, name), name);
  const config = find(objects, 'ConfigMap', 'tangle').data['tangle.yaml'];
  const env = environmentOf(objects, containerOf(objects, 'StatefulSet'), 'tangle-0');
  const file = fileWith(config.replaceAll('/run/secrets/tangle', tokens));
  expect(await node('dist/cli/main.js', ['validate', file], env).finished).toMatchObject({ code: 0 });
});

test.each([
  [{ replicaCount: 2 }, 'Set collector.enabled, or externalRouting'],
  [{ ...FLEET, externalRouting: true }, 'not both'],
  [{ ...FLEET, config: { admin: { external_url: 'https://example.com' } } }, 'put ${env:POD_NAME} in it'],
  [{ ...FLEET, config: TLS_ON_GRPC }, 'collector.config'],
  [
    exportingToTls({ 'otlp_http/backend': { endpoint: 'http://tempo:4318' } }),
    'load_balancing.protocol.otlp.tls',
  ],
  [exportingToTls(SECURE_BALANCER), 'any_replica.tls'],
  [{ image: { digest: 'latest' } }, '/image/digest'],
  [{ config: { auth: 'none' } }, 'Use the value auth.existingSecret'],
  [{ config: { limits: { memory: '4GiB' } } }, 'Use the value memory'],
  [{ resources: { limits: { memory: '4Gi' } } }, 'Set memory'],
  [{ memory: '128Mi' }, 'at least 219Mi'],
  [{ config: { detectors: { workers: 8 } } }, 'at least 534Mi'],
  [{ memory: '512MB' }, '/memory'],
  [{ replicas: 3 }, "'replicas' not allowed"],
  [{ networkPolicy: { enabled: true, senders: [] } }, '/networkPolicy/senders'],
  [{ prometheusRule: { enabled: true } }, 'needs serviceMonitor.enabled'],
  [
    { ...EVERYTHING, prometheusRule: { enabled: true, without: ['TangleDwon'] } },
    'no alert named TangleDwon',
  ],
])('the values %j are refused', (values, message) => expect(render(values)).rejects.toThrow(message));

test("the least memory that the chart takes is the sidecar's own least", async () => {
  const { ceiling } = planMemory({ limits: { memory: 0 }, detectors: { workers: 3 } });
  const values = { memory: '1Mi', config: { detectors: { workers: 3 } } };
  await expect(render(values)).rejects.toThrow(`at least ${ceiling / 2 ** 20}Mi`);
});

test('with a routing tier of your own, no Service spreads spans over the replicas', async () => {
  const objects = await render({ replicaCount: 3, externalRouting: true });
  expect(objects.filter(({ kind }) => kind === 'Service')).toMatchObject([{ spec: { clusterIP: 'None' } }]);
});

test("a change restarts only its own tier, since a restarting replica's backlog is in the Collectors", async () => {
  const collector = { enabled: true, routeBy: 'workflow' };
  const [before, ...changed] = await Promise.all(
    [{}, { config: { log: { level: 'debug' } } }, { image: { tag: 'next' } }, { collector }].map((change) =>
      render({ ...FLEET, ...change }),
    ),
  );
  const restarted = (objects) =>
    ['StatefulSet', 'Deployment'].filter(
      (kind) => JSON.stringify(templateOf(objects, kind)) !== JSON.stringify(templateOf(before, kind)),
    );
  expect(changed.map(restarted)).toEqual([['StatefulSet'], ['StatefulSet'], ['Deployment']]);
});

test('with TLS on the admin port, probes, scrapes and links use it', async () => {
  const objects = await render({ serviceMonitor: { enabled: true }, config: { admin: { tls: TLS } } });
  const { startupProbe, readinessProbe, livenessProbe } = containerOf(objects, 'StatefulSet');
  for (const { httpGet } of [startupProbe, readinessProbe, livenessProbe])
    expect(httpGet.scheme).toBe('HTTPS');
  expect(find(objects, 'ServiceMonitor').spec.endpoints).toMatchObject([{ scheme: 'https' }]);
  expect(find(objects, 'ConfigMap').data['tangle.yaml']).toContain('external_url: https://');
});

test('TLS on gRPC is taken once both exporters to the replicas speak it', async () => {
  const objects = await render(
    exportingToTls({ ...SECURE_BALANCER, 'otlp_grpc/any_replica': { tls: { ca_file: 'ca.crt' } } }),
  );
  expect(find(objects, 'ConfigMap', 'tangle-collector').data['values.yaml']).toContain('ca.crt');
});

test('names, labels, a service account and a digest reach all that they concern', async () => {
  const digest = `sha256:${'a'.repeat(64)}`;
  const objects = await render({
    ...EVERYTHING,
    nameOverride: 'watch',
    image: { tag: 'next', digest },
    commonLabels: { owner: 'ops', 'app.kubernetes.io/component': 'not ours' },
    serviceAccount: { create: true, annotations: { role: 'reader' } },
  });
  const pods = ['StatefulSet', 'Deployment'].map((kind) => templateOf(objects, kind));
  for (const { metadata } of [...objects, ...pods]) {
    expect(metadata.labels).toMatchObject({ owner: 'ops', 'app.kubernetes.io/name': 'watch' });
    expect(metadata.labels['app.kubernetes.io/component']).not.toBe('not ours');
  }
  expect(find(objects, 'ServiceAccount', 'tangle-watch').metadata.annotations).toEqual({ role: 'reader' });
  expect(pods.map(({ spec }) => spec.serviceAccountName)).toEqual(['tangle-watch', 'tangle-watch']);
  expect(containerOf(objects, 'StatefulSet').image).toBe(`tangle-sidecar:next@${digest}`);

  const own = await render({ fullnameOverride: 'watch', serviceAccount: { name: 'agents' } });
  expect(own.map(({ kind }) => kind)).not.toContain('ServiceAccount');
  expect(find(own, 'StatefulSet', 'watch').spec.template.spec.serviceAccountName).toBe('agents');
});

test('the notes tell how a client gets the token', async () => {
  const notes = await helm(['install', 'tangle', CHART, '--dry-run=client'], { values: FLEET });
  expect(notes).toMatch(/NOTES:.*their option "token".*the option "actions"/s);
});

test('with no replicas, the Collectors stop too', async () => {
  const objects = await render({ ...FLEET, replicaCount: 0 });
  expect(['StatefulSet', 'Deployment'].map((kind) => find(objects, kind).spec.replicas)).toEqual([0, 0]);
});

test.each([
  ['ClusterIP', [4317, 4318, 8090]],
  ['NodePort', [4317, 4318]],
  ['LoadBalancer', [4317, 4318]],
])('a Service of the type %s has the ports %j', async (type, ports) => {
  const objects = await render({ service: { type } });
  const portsOf = (name) => find(objects, 'Service', name).spec.ports.map(({ port }) => port);
  expect([portsOf('tangle'), portsOf('tangle-headless')]).toEqual([ports, [4317, 4318, 8090]]);
});

test('with no operators, the network policy closes the admin port', async () => {
  const objects = await render({ networkPolicy: { enabled: true, operators: [] } });
  const { ingress } = find(objects, 'NetworkPolicy').spec;
  expect(ingress.flatMap(({ ports }) => ports)).toEqual([{ port: 4317 }, { port: 4318 }]);
});

/** Our build has no load-balancing exporter, so the OTLP exporter that it would make for a replica stands in. */
function withoutBalancer(text) {
  const config = parse(text.replaceAll('load_balancing', 'otlp_grpc/balancer'));
  const balancer = config.exporters?.['otlp_grpc/balancer'];
  if (balancer)
    config.exporters['otlp_grpc/balancer'] = { ...balancer.protocol.otlp, endpoint: 'replica:4317' };
  return JSON.stringify(config);
}

async function validateCollector(collector) {
  const objects = await render({ ...FLEET, collector: { enabled: true, ...collector } });
  const container = containerOf(objects, 'Deployment');
  const { data } = find(objects, 'ConfigMap', 'tangle-collector');
  const args = container.args.map((arg) => `--config=${fileWith(withoutBalancer(data[basename(arg)]))}`);
  const env = environmentOf(objects, container);
  await run(inProject('build/collector'), ['validate', ...args], { env });
  return { env, data };
}

test.each(['trace', 'workflow'])('a real Collector accepts the tier that routes by %s', async (routeBy) => {
  const { env, data } = await validateCollector({ routeBy });
  const file = `route-by-${routeBy}.yaml`;
  expect(data[file]).toBe(textOf(`deploy/collector/${file}`));
  expect(parse(env.TANGLE_REPLICAS)).toEqual(
    [0, 1, 2].map((at) => `tangle-${at}.tangle-headless.agents.svc:4317`),
  );
});

test('collector.config reaches the Collector, which accepts the example in the manual', async () => {
  const [example] = textOf('docs/deploy.md').match(/^replicaCount:[^`]*/m);
  const { config } = parse(example).collector;
  await validateCollector({ config });
  await expect(validateCollector({ config: { service: config.service } })).rejects.toThrow(
    'otlp_http/backend',
  );
});

test("a release's rules see that release alone, and can be left out by name", async () => {
  const objects = await render({ ...EVERYTHING, prometheusRule: { enabled: true, without: ['TangleDown'] } });
  const { spec } = find(objects, 'PrometheusRule');
  expect(await run('promtool', ['check', 'rules', fileWith(JSON.stringify(spec))])).toContain('SUCCESS');

  const rulesOf = ({ groups }) => groups.flatMap(({ rules }) => rules).filter(({ alert }) => alert);
  const shipped = rulesOf(parse(textOf('deploy/prometheus/alerts.yaml'))).map(({ alert }) => alert);
  expect(rulesOf(spec).map(({ alert }) => alert)).toEqual(shipped.filter((alert) => alert !== 'TangleDown'));

  const [{ replacement: job }] = find(objects, 'ServiceMonitor').spec.endpoints[0].relabelings;
  const selectors = rulesOf(spec).flatMap(({ expr }) =>
    expr.match(/\b(?:tangle_\w+|process_\w+|up\b)(?:{.*?})?/g),
  );
  for (const selector of selectors) expect(selector).toContain(`{namespace="agents", job="${job}"`);
  expect(spec.groups.at(-1).rules).toEqual([
    { record: 'tangle_expected_replicas', expr: 'vector(3)', labels: { namespace: 'agents', job } },
  ]);
});

test('packaged, the chart carries the shared files, and has the version of the package', async () => {
  const [directory, { version }] = [newDirectory(), JSON.parse(textOf('package.json'))];
  await helm(['package', CHART, '--destination', directory]);
  const objects = await render(EVERYTHING, { chart: join(directory, `tangle-sidecar-${version}.tgz`) });
  expect(JSON.parse(find(objects, 'ConfigMap', 'tangle-dashboard').data['tangle.json'])).toEqual(
    JSON.parse(textOf('deploy/grafana/dashboard.json')),
  );
  const { image } = containerOf(objects, 'StatefulSet');
  expect(image).toBe(`tangle-sidecar:${version}`);
  for (const file of ['compose.yaml', 'kubernetes/sidecar.yaml'])
    expect(textOf(`deploy/${file}`)).toContain(image);
});
