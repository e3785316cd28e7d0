import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { cancellationOf, monitorOf, never, slowRoad } from '../support/monitor.ts';
import { attributeOf } from '../support/otlp.ts';
import { freeAddress, httpPeer } from '../support/peers.ts';
import { start } from '../support/processes.ts';
import { attemptsOf } from '../support/puppet.ts';
import { launch, listeningOn } from '../support/sidecar.ts';

// No name that every machine has resolves to two loopback addresses.
vi.mock('node:dns/promises', () => ({
  lookup: async (name) =>
    (name === 'replicas.invalid' ? ['127.0.0.1', '127.0.0.2'] : [name]).map((address) => ({
      address,
      family: 4,
    })),
}));

const CANCELLING = { resolvers: [{ type: 'cancel_youngest' }] };
const typesIn = (spans) => spans.map((span) => attributeOf(span, 'tangle.event.type').stringValue);

function deadlock(monitor, workflow = 'w') {
  monitor.waitFor(workflow, 'a', 'b');
  monitor.waitFor(workflow, 'b', 'a');
}

test('each method is one event, in order, with no content and no key from the environment', async () => {
  vi.stubEnv('OTEL_EXPORTER_OTLP_HEADERS', 'x-vendor-key=hush');
  onTestFinished(() => vi.unstubAllEnvs());
  const backend = await httpPeer();
  const monitor = monitorOf({ addresses: { http: backend.url.slice('http://'.length) } });
  monitor.register('w', 'a');
  await expect(monitor.waiting('w', 'a', 'b', () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  monitor.send('w', 'a', 'b', 'hush');
  monitor.handoff('w', 'a', 'b');
  monitor.progress('w');
  monitor.cancel('w', 'a');
  monitor.complete('w', 'b');
  await monitor.close();
  const spans = backend.spans();
  expect(typesIn(spans)).toEqual([
    'register',
    'wait_for',
    'release',
    'send',
    'handoff',
    'progress',
    'cancel',
    'complete',
  ]);
  expect(new Set(spans.map(({ startTimeUnixNano }) => startTimeUnixNano)).size).toBe(8);
  expect(
    backend.requests.map(({ headers, body }) => `${JSON.stringify(headers)} ${body}`).join(),
  ).not.toContain('hush');
});

describe('callbacks', () => {
  test('onDetection is given the detection, with the token where one is needed', async () => {
    const sidecar = await launch({ auth: { token: 't' } });
    const { promise, resolve: onDetection } = Promise.withResolvers();
    deadlock(monitorOf(sidecar, { onDetection, token: 't', service: 'newsroom' }));
    expect(await promise).toMatchObject({ type: 'deadlock', agents: ['a', 'b'], service: 'newsroom' });
  });

  test('onCancel stops an agent that is in no scope', async () => {
    const sidecar = await launch(CANCELLING);
    const onCancel = vi.fn();
    deadlock(monitorOf(sidecar, { onCancel }));
    await expect
      .poll(sidecar.detections)
      .toMatchObject([{ status: 'resolved', attempts: [{ outcome: 'succeeded' }] }]);
    expect(onCancel.mock.calls).toEqual([
      [{ workflowId: 'w', agent: 'b', reason: expect.stringContaining('deadlock') }],
    ]);
  });

  test.each([
    [undefined, 'the client has no callback for it'],
    [() => Promise.reject(new Error('hush')), "the application's callback failed"],
  ])('with the callback %s, nothing is claimed', async (callback, detail) => {
    const sidecar = await launch({ resolvers: [{ type: 'alert' }, { type: 'cancel_youngest' }] });
    deadlock(monitorOf(sidecar, { onDetection: callback, onCancel: callback }));
    await expect
      .poll(attemptsOf(sidecar))
      .toEqual([`alert failed: ${detail}`, `cancel_youngest failed: ${detail}`]);
    expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed' }]);
  });
});

test('a wait that several instances share is open until the last has left it', async () => {
  const sidecar = await launch(CANCELLING);
  const monitor = monitorOf(sidecar);
  const first = monitor.waiting('w', 'a', 'b', async () => {});
  void monitor.waiting('w', 'a', 'b', never);
  await first;
  let seen: AbortSignal;
  await cancellationOf(
    monitor.waiting('w', 'b', 'a', (signal) => {
      seen = signal;
      return never();
    }),
  );
  expect(seen.aborted).toBe(true);
});

test('two healthy clients that take turns waiting are never cancelled, though one has its releases delayed', async () => {
  const sidecar = await launch({ resolvers: [{ type: 'cancel_all' }] });
  const road = await slowRoad(sidecar);
  const onCancel = vi.fn();
  const late = monitorOf(road, { onCancel, actions: `http://${sidecar.addresses.http}` });
  const prompt = monitorOf(sidecar, { onCancel });
  const edges = async () =>
    (await (await sidecar.admin('/v1/graph/w')).json()).edges?.map(({ from_agent }) => from_agent);
  for (let turn = 1; turn <= 5; turn++) {
    late.waitFor('w', 'a', 'b');
    await expect.poll(edges).toEqual(['a']);
    road.isHolding = true;
    late.release('w', 'a', 'b');
    prompt.waitFor('w', 'b', 'a');
    await expect.poll(() => sidecar.metric('tangle_suspicions_dropped_total{type="deadlock"}')).toBe(turn);
    await sidecar.wait(20_000);
    prompt.release('w', 'b', 'a');
    road.isHolding = false;
    await road.flush();
    await expect.poll(edges).toEqual([]);
  }
  expect([await sidecar.detections(), onCancel.mock.calls]).toEqual([[], []]);
});

describe('the stream', () => {
  test('an action that comes again after a reconnect is applied once, and acknowledged again', async () => {
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const onDetection = vi.fn();
    monitorOf({ addresses: { http: `127.0.0.1:${server.address().port}` } }, { onDetection });
    for (let round = 0; round < 2; round++) {
      const [socket] = await once(server, 'connection');
      socket.send('not JSON');
      socket.send(JSON.stringify({ id: '1', type: 'alert', detection: {} }));
      expect(JSON.parse((await once(socket, 'message'))[0])).toEqual({ id: '1', outcome: 'done' });
      socket.terminate();
    }
    expect(onDetection).toHaveBeenCalledOnce();
  });

  test('comes from every replica that the name resolves to', async () => {
    const first = await launch(CANCELLING);
    const port = first.addresses.http.split(':')[1];
    const second = await launch({ ...CANCELLING, ...listeningOn(`127.0.0.2:${port}`) });
    const monitor = monitorOf(second, { actions: `http://replicas.invalid:${port}` });
    await cancellationOf(monitor.waiting('w', 'a', 'a', never));
    for (const { metric } of [first, second])
      await expect.poll(() => metric('tangle_client_streams')).toBe(1);
  });

  test('a deadlock that formed while the sidecar was down, or before it restarted, is still broken', async () => {
    const http = await freeAddress();
    const monitor = monitorOf({ addresses: { http } });
    void monitor.waiting('w', 'a', 'b', never);
    const cancelled = cancellationOf(monitor.waiting('w', 'b', 'a', never));
    await expect.poll(() => monitor.errors.length).toBe(2);
    const before = await launch(listeningOn(http));
    await expect.poll(before.detections).toMatchObject([{ status: 'confirmed' }]);
    await before.close();
    await launch({ ...CANCELLING, ...listeningOn(http) });
    expect(await cancelled).toMatchObject({ agent: 'b' });
  });
});

test('a sidecar whose backend is down still breaks each new deadlock', async () => {
  const exporters = { otlp: { endpoint: `http://${await freeAddress()}`, forward: true } };
  const monitor = monitorOf(await launch({ ...CANCELLING, exporters }));
  for (const workflow of ['first', 'second'])
    await cancellationOf(monitor.waiting(workflow, 'a', 'a', never));
});

test('with a sidecar that never answers, the application runs to its end in bounded memory', async () => {
  const server = createServer((socket) => socket.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const program = `
    import { setImmediate } from 'node:timers/promises';
    import { TangleMonitor } from 'tangle-sidecar-client';
    const monitor = new TangleMonitor({ endpoint: 'http://127.0.0.1:${server.address().port}', onError() {} });
    for (let run = 0; run < 200_000; run++) {
      await monitor.waiting('w' + run, 'a', 'b', () => run % 1000 || setImmediate());
    }`;
  const args = ['--max-old-space-size=96', '--input-type=module', '-e', program];
  expect(await start(process.execPath, args).finished).toMatchObject({ code: 0, stderr: '' });
});
