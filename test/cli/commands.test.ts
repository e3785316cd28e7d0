import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { DEADLOCK, protobufRequest, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { fileWith, inProject, node } from '../support/processes.ts';
import { ON_FREE_PORTS, PROTOBUF } from '../support/sidecar.ts';

const tangle = (...args) => node(manifest.bin.tangle, args);
const serve = (config) =>
  tangle('serve', '--config', fileWith(JSON.stringify({ ...ON_FREE_PORTS, ...config })));

test('demo prints a verdict for each workflow', async () => {
  const { code, stdout } = await tangle('demo').finished;
  const verdicts = [...stdout.matchAll(/^ {2}(.+?):/gm)].map(([, verdict]) => verdict);
  expect([code, verdicts]).toEqual([
    0,
    ['deadlock (critical)', 'livelock (warning)', 'coordination_deadlock (info)', 'healthy'],
  ]);
});

test('at a terminal, demo stays to serve its page until Enter', async () => {
  const terminal = 'process.stdin.isTTY=process.stdout.isTTY=true;process.stdout.hasColors=()=>false';
  const { child, nextLine, finished } = node(manifest.bin.tangle, ['demo'], {
    NODE_OPTIONS: `--import=data:text/javascript,${terminal}`,
  });
  let line = '';
  while (!line.includes('on the page')) line = await nextLine();
  const url = line.split(' ').at(-1);
  expect(await (await fetch(url)).text()).toContain('<title>Tangle</title>');
  const groups = async () => (await (await fetch(`${url}v1/groups`)).json()).items.map(({ count }) => count);
  await expect.poll(async () => (await groups()).toSorted()).toEqual([1, 1, 1, 3, 4]);
  child.stdin.write('\n');
  expect((await finished).code).toBe(0);
});

test('validate passes the example, and names the key and line of a mistake', async () => {
  expect(await tangle('validate', inProject('config.example.yaml')).finished).toMatchObject({ code: 0 });
  const file = fileWith('detectors:\n  grace: 5s\n  livelok: {}\n');
  const failure = { code: 1, stderr: `${file}:3: detectors.livelok: unknown key\n` };
  expect(await tangle('validate', '--config', file).finished).toMatchObject(failure);
  expect(await tangle('serve', '--config', file).finished).toMatchObject(failure);
});

test.each(['admin', 'grpc'])('the %s port being in use is reported with its setting', async (which) => {
  const taken = { endpoint: new URL((await httpPeer()).url).host };
  const config =
    which === 'admin' ? { admin: taken } : { receivers: { otlp: { protocols: { grpc: taken } } } };
  const { code, stderr } = await serve(config).finished;
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${which}.endpoint): it is already in use`)]);
});

test('SIGTERM finishes the request under way, and delivers its detection', async () => {
  const hook = await httpPeer();
  const { child, nextLine, finished } = serve({
    detectors: { grace: '0s' },
    resolvers: [{ type: 'escalate', url: hook.url }],
  });
  const { http } = JSON.parse(await nextLine());
  expect(await nextLine()).toContain('stop here');
  const upload = request(`http://${http}/v1/traces`, {
    method: 'POST',
    headers: { ...PROTOBUF, expect: '100-continue' },
  });
  await once(upload, 'continue');
  child.kill('SIGTERM');
  expect(await nextLine()).toContain('draining');
  const [response] = await once(upload.end(protobufRequest(script(DEADLOCK))), 'response');
  expect([response.statusCode, (await finished).code, hook.requests.length]).toEqual([200, 0, 1]);
});
