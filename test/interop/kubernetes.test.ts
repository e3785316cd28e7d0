import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { inProject } from '../support/processes.ts';
import { CHART, EVERYTHING, helm } from './shipping/chart.ts';
import { clusterIn } from './shipping/cluster.ts';
import { run, sharedDirectory, tool } from './shipping/commands.ts';

const START_MS = 180_000;
const SLOWLY = { interval: 250 };
const cluster = clusterIn(sharedDirectory());
const { kubectl, kubeconfig } = cluster;

/** It takes any content, so the operator's own schemas are not applied. */
function operatorsKind(kind) {
  const [group, plural] = ['monitoring.coreos.com', `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
}

const create = (object) => kubectl(['create', '--filename=-'], JSON.stringify(object));

beforeAll(async () => {
  await cluster.start();
  for (const kind of ['ServiceMonitor', 'PrometheusRule']) await create(operatorsKind(kind));
  await kubectl(['wait', '--for=condition=Established', 'customresourcedefinitions', '--all']);
}, START_MS);
afterAll(cluster.stop);

async function restrictedNamespace(name) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  const inside = (args, input) => kubectl([`--namespace=${name}`, ...args], input);
  const get = async (...args) => JSON.parse(await inside(['get', ...args, '--output=json']));
  const namesOf = async (kind, selector = {}) => {
    const terms = Object.entries(selector).map((pair) => pair.join('='));
    return (await get(kind, `--selector=${terms}`)).items.map(({ metadata }) => metadata.name);
  };
  const install = (values, release = 'tangle') =>
    helm(['upgrade', '--install', release, CHART, `--namespace=${name}`], { values, kubeconfig });
  return { inside, get, namesOf, install, pods: () => namesOf('pods') };
}

test('a pod that the level forbids is refused, so that the other tests mean something', async () => {
  const { install, get, pods } = await restrictedNamespace('control');
  await install({ securityContext: { allowPrivilegeEscalation: true } });
  const events = async () => (await get('events')).items.map(({ message }) => message).join();
  await expect
    .poll(events, SLOWLY)
    .toMatch(/violates PodSecurity "restricted:latest": allowPrivilegeEscalation/);
  expect(await pods()).toEqual([]);
});

test('the defaults install, and even when scaled by hand send spans to one pod', async () => {
  const { install, inside, get, pods, namesOf } = await restrictedNamespace('defaults');
  const notes = await install({});
  await expect.poll(pods, SLOWLY).toEqual(['tangle-0']);
  expect(await namesOf('persistentvolumeclaims')).toEqual(['data-tangle-0']);

  const [command] = notes.match(/kubectl .* get secret .*/);
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: `${kubeconfig}-cache`, PATH: `${tool('')}:/bin` };
  expect(await run('sh', ['-c', command], { env })).toBe(atob((await get('secret/tangle')).data.token));

  await inside(['scale', 'statefulset/tangle', '--replicas=2']);
  await expect.poll(pods, SLOWLY).toHaveLength(2);
  expect(await namesOf('pods', (await get('service/tangle')).spec.selector)).toEqual(['tangle-0']);
});

test('an upgrade to a fleet keeps the tokens and the address, and each selector finds its own pods', async () => {
  const { install, get, pods, namesOf } = await restrictedNamespace('fleet');
  const lasting = async () => [
    (await get('secret/tangle')).data,
    (await get('service/tangle')).spec.clusterIP,
  ];
  await install({});
  const before = await lasting();
  expect(new Set(Object.values(before[0])).size).toBe(2);

  await install(EVERYTHING);
  expect(await lasting()).toEqual(before);
  await expect.poll(pods, SLOWLY).toHaveLength(5);
  const replicas = ['tangle-0', 'tangle-1', 'tangle-2'];
  const collectors = Array(2).fill(expect.stringMatching(/^tangle-collector-/));
  for (const [object, expected] of Object.entries({
    'service/tangle': collectors,
    'service/tangle-headless': replicas,
    'poddisruptionbudget/tangle': replicas,
    'poddisruptionbudget/tangle-collector': collectors,
    'networkpolicy/tangle': replicas,
    'networkpolicy/tangle-collector': collectors,
  })) {
    const { selector, podSelector } = (await get(object)).spec;
    expect(await namesOf('pods', (selector ?? podSelector).matchLabels ?? selector), object).toEqual(
      expected,
    );
  }
  const { matchLabels } = (await get('servicemonitor/tangle')).spec.selector;
  expect(await namesOf('services', matchLabels)).toEqual(['tangle-headless']);
});

test('the longest release name installs, with a Secret of your own and no volume', async () => {
  const { install, get, pods, namesOf } = await restrictedNamespace('own-secret');
  const auth = { existingSecret: 'mine', tokenKey: 'sender' };
  await install({ ...EVERYTHING, auth, persistence: { enabled: false } }, 'r'.repeat(53));
  await expect.poll(pods, SLOWLY).toHaveLength(5);
  expect(await namesOf('secrets,persistentvolumeclaims')).toEqual([expect.stringMatching(/^sh\.helm\./)]);
  const { items } = await get('pods');
  expect(items[0].spec.volumes).toContainEqual({
    name: 'tokens',
    secret: expect.objectContaining({
      secretName: 'mine',
      items: expect.arrayContaining([{ key: 'sender', path: 'token' }]),
    }),
  });
  expect(items.at(-1).spec.containers[0].env).toContainEqual({
    name: 'TANGLE_TOKEN',
    valueFrom: { secretKeyRef: { name: 'mine', key: 'sender' } },
  });
});

test('the native sidecar is admitted as one', async () => {
  const { inside, get } = await restrictedNamespace('native');
  const manifest = readFileSync(inProject('deploy/kubernetes/sidecar.yaml'), 'utf8');
  await inside(['apply', '--validate=strict', '--warnings-as-errors', '--filename=-'], manifest);
  await expect
    .poll(async () => (await get('pods')).items, SLOWLY)
    .toMatchObject([{ spec: { initContainers: [{ name: 'tangle', restartPolicy: 'Always' }] } }]);
});
