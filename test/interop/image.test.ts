import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { DEADLOCK, jsonRequest, script } from '../support/otlp.ts';
import { inProject } from '../support/processes.ts';
import { render } from './shipping/chart.ts';
import { run, sharedDirectory, tool } from './shipping/commands.ts';
import { newVolume, OUTSIDE, runContainer } from './shipping/container.ts';
import { buildImage } from './shipping/image.ts';
import { find, objectsIn, runInPod, secretOf } from './shipping/pod.ts';

const BUILD_MS = 300_000;
const MIB = 2 ** 20;
/** What docs/limits.md asks of a container, above limits.memory. */
const HEADROOM = 64 * MIB;
const SPANS = `http://${OUTSIDE}:4318/v1/traces`;
const ADMIN = `http://${OUTSIDE}:8090`;

const sendDeadlock = async (container, token, url = SPANS) =>
  (await container.request(url, { token, json: jsonRequest(script(DEADLOCK)) })).status;

const detectionsOf = async (container, token, status = 'all') =>
  JSON.parse((await container.request(`${ADMIN}/v1/detections?status=${status}`, { token })).body).items;

async function containerLimitFor(container) {
  const [, bound] = (await container.request(`${ADMIN}/metrics`)).body.match(
    /^tangle_memory_limit_bytes (\d+)/m,
  );
  return `${(Number(bound) + HEADROOM) / MIB}Mi`;
}

async function expectProbesToPass(container, { ports, ...spec }) {
  const probes = Object.keys(spec).filter((key) => key.endsWith('Probe'));
  expect(probes).toContain('livenessProbe');
  for (const { path, port } of probes.map((key) => spec[key].httpGet)) {
    const number = ports.find(({ name }) => name === port)?.containerPort ?? port;
    expect(await container.request(`http://${OUTSIDE}:${number}${path}`)).toMatchObject({ status: 200 });
  }
}

// Only root can own files as one user and run as another.
describe.runIf(process.getuid() === 0)("the image, from the Dockerfile's steps", () => {
  const directory = sharedDirectory();
  let image: Awaited<ReturnType<typeof buildImage>>;
  beforeAll(async () => {
    image = await buildImage(directory);
  }, BUILD_MS);

  test('holds the docs, and no source, compiler or framework', () => {
    const paths = [
      'dist',
      'docs/stacks.md',
      'src',
      'node_modules/typescript',
      'node_modules/@langchain/core',
    ];
    expect(paths.filter((path) => existsSync(join(image.root, 'opt/tangle', path)))).toEqual([
      'dist',
      'docs/stacks.md',
    ]);
  });

  test('with no token, says what it needs and opens nothing', async () => {
    expect(await runContainer(image).finished).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('Set TANGLE_TOKEN'),
    });
  });

  test('passes its arguments to the command', async () => {
    const { code, stdout } = await runContainer(image, { args: ['validate'] }).finished;
    expect([code, stdout]).toEqual([0, expect.stringContaining('defaults apply')]);
  });

  test('with a token, serves its page, stops on SIGTERM, and keeps a deadlock in its volume', async () => {
    const options = { env: { TANGLE_TOKEN: 'sesame' }, mounts: { [image.volume]: await newVolume(image) } };
    const container = runContainer(image, options);
    const { grpc, http, admin } = await container.listening();
    expect([grpc, http, admin]).toEqual(image.ports.map((port) => `0.0.0.0:${port}`));
    expect(container.status()).toMatch(/^Uid:\t1000\t.*^NSpid:[\t\d]*\t1$/ms);
    await container.exec(image.healthcheck);

    expect(await sendDeadlock(container)).toBe(401);
    expect(await sendDeadlock(container, 'sesame')).toBe(200);
    expect(await container.request(`${ADMIN}/page.js`)).toMatchObject({ status: 200 });
    expect(await container.stop()).toMatchObject({ code: 0, stdout: expect.stringContaining('stopped') });

    const next = runContainer(image, options);
    await next.listening();
    await expect
      .poll(() => detectionsOf(next, 'sesame'))
      .toMatchObject([{ type: 'deadlock', url: expect.stringContaining('http://127.0.0.1:8090/') }]);
  });

  test('runs as the Compose file has it, where only the admin token reads', async () => {
    const compose = ['--file', inProject('deploy/compose.yaml'), 'config', '--format=json'];
    await expect(run(tool('docker-compose'), compose)).rejects.toThrow('TOKEN is missing');
    const env = { TANGLE_TOKEN: 'sender', TANGLE_ADMIN_TOKEN: 'operator' };
    const service = JSON.parse(await run(tool('docker-compose'), compose, { env })).services.tangle;
    expect(service.ports).toMatchObject(image.ports.map((target) => ({ target, host_ip: '127.0.0.1' })));

    const mounts = { [service.volumes[0].target]: await newVolume(image) };
    const container = runContainer(image, { env: service.environment, mounts });
    await container.listening();
    expect(await sendDeadlock(container, 'sender')).toBe(200);
    expect(await detectionsOf(container, 'operator')).toMatchObject([{ type: 'deadlock' }]);
    expect(await container.request(`${ADMIN}/v1/stats`, { token: 'sender' })).toMatchObject({ status: 401 });
    expect(`${service.mem_limit / MIB}Mi`).toBe(await containerLimitFor(container));
  });

  test("runs as the chart's pod, with its generated tokens and links that name it", async () => {
    const objects = await render({ memory: '300Mi', config: { detectors: { grace: '100ms' } } });
    const statefulSet = find(objects, 'StatefulSet');
    const [spec] = statefulSet.spec.template.spec.containers;
    const container = runInPod(image, objects, statefulSet, spec);
    await container.listening();
    await expectProbesToPass(container, spec);

    expect(await sendDeadlock(container)).toBe(401);
    expect(await sendDeadlock(container, secretOf(objects, 'tangle', 'token'))).toBe(200);
    await expect
      .poll(() => detectionsOf(container, secretOf(objects, 'tangle', 'admin-token'), 'confirmed'))
      .toMatchObject([{ url: expect.stringContaining('http://tangle-0.tangle-headless.agents.svc:8090/') }]);
    expect(spec.resources.limits.memory).toBe(await containerLimitFor(container));
    expect(await container.stop()).toMatchObject({ code: 0 });
  });

  test('runs as a native sidecar, which takes spans from its own pod alone', async () => {
    const objects = [
      ...objectsIn(readFileSync(inProject('deploy/kubernetes/sidecar.yaml'), 'utf8')),
      { kind: 'Secret', metadata: { name: 'tangle' }, data: { 'admin-token': btoa('operator') } },
    ];
    const deployment = find(objects, 'Deployment');
    const { initContainers, containers } = deployment.spec.template.spec;
    const container = runInPod(image, objects, deployment, initContainers[0]);
    await container.listening();
    await expectProbesToPass(container, initContainers[0]);

    const endpoint = containers[0].env.find(({ name }) => name === 'OTEL_EXPORTER_OTLP_ENDPOINT').value;
    expect(await sendDeadlock(container, undefined, `${endpoint}/v1/traces`)).toBe(200);
    await expect(sendDeadlock(container)).rejects.toThrow('Failed to connect');
    expect(await detectionsOf(container, 'operator')).toMatchObject([{ type: 'deadlock' }]);
    expect(await container.request(`${ADMIN}/v1/stats`)).toMatchObject({ status: 401 });
    expect(await container.request(`${ADMIN}/v1/events`, { json: {} })).toMatchObject({ status: 403 });
    expect(initContainers[0].resources.limits.memory).toBe(await containerLimitFor(container));
  });
});
