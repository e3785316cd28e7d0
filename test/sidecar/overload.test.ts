import { Worker } from 'node:worker_threads';
import { status } from '@grpc/grpc-js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEADLOCK, decode, newId, protobufRequest, rounds, script, span } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { GRACE } from '../support/pipeline.ts';
import { launch } from '../support/sidecar.ts';

const SMALL = { limits: { memory: '16MiB' }, detectors: { workers: 2 } };
const FILLER = [...script(['x register']), span({ name: 'x'.repeat(1.5 * 2 ** 20) })];

/** Holds back the messages to detector threads, as if they were busy, starting with a request that fills the queue. */
async function fillQueue(sidecar) {
  const held = [];
  let spy: ReturnType<typeof vi.spyOn>;
  const isHeld = new Promise((notify) => {
    spy = vi.spyOn(Worker.prototype, 'postMessage').mockImplementation(function (message) {
      notify(held.push([this, message]));
    });
  });
  const release = () => {
    spy.mockRestore();
    for (const [worker, message] of held.splice(0)) worker.postMessage(message);
  };
  onTestFinished(release);
  const first = sidecar.send(FILLER);
  await isHeld;
  return {
    release() {
      release();
      return first;
    },
    async crash() {
      spy.mockRestore();
      await held.pop()[0].terminate();
      return first;
    },
  };
}

test('a full queue refuses retryably, and a request is acknowledged only once it is applied', async () => {
  const sidecar = await launch(SMALL);
  const queue = await fillQueue(sidecar);
  const spans = script(DEADLOCK);
  const response = await sidecar.send(spans);
  expect([response.status, response.headers.get('retry-after')]).toEqual([503, '1']);
  expect((await sidecar.rest('/v1/events', { type: 'progress', workflow_id: 'w' })).status).toBe(503);
  const { code, metadata } = await sidecar.grpc('traces', protobufRequest(spans));
  expect(code).toBe(status.UNAVAILABLE);
  expect(decode('RetryInfo', metadata.get('google.rpc.retryinfo-bin')[0])).toEqual({
    retryDelay: { seconds: '1' },
  });
  expect(decode('Failure', metadata.get('grpc-status-details-bin')[0]).details).toHaveLength(1);
  expect(await sidecar.metric('tangle_spans_received_total')).toBe(0);

  expect((await queue.release()).status).toBe(200);
  expect((await sidecar.send(spans)).status).toBe(200);
  await sidecar.wait(2 * GRACE);
  expect(await sidecar.detections()).toMatchObject([{ status: 'suspected' }]);
  await sidecar.wait();
  expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed' }]);
});

test('with forwarding, overload costs detection its spans, not the user, and leaves no phantom', async () => {
  const backend = await httpPeer();
  const sidecar = await launch({ ...SMALL, exporters: { otlp: { endpoint: backend.url, forward: true } } });
  await sidecar.send(script(['a wait_for b @0']));
  const queue = await fillQueue(sidecar);
  expect((await sidecar.send(script(['a release b @10']))).status).toBe(200);
  await queue.release();
  await sidecar.send(script(['b wait_for a @20']));
  await sidecar.wait(4 * GRACE);
  expect([backend.requests.length, await sidecar.metric('tangle_spans_shed_total')]).toEqual([4, 1]);
  expect(await sidecar.detections()).toEqual([]);
});

test('a thread that dies is restarted with its waits, and its sender is asked to try again', async () => {
  const sidecar = await launch(SMALL);
  await sidecar.send(script([...DEADLOCK, 'c wait_for d']));
  const [{ id }] = await sidecar.detections();
  expect((await (await fillQueue(sidecar)).crash()).status).toBe(503);
  await expect.poll(async () => (await sidecar.send(script(['d wait_for c @50']))).status).toBe(200);
  expect(await sidecar.metric('tangle_shard_restarts_total')).toBe(1);
  await sidecar.wait(3 * GRACE);
  const confirmed = await sidecar.detections('status=confirmed');
  expect(confirmed.toSorted((a, b) => a.signature.localeCompare(b.signature))).toMatchObject([
    { id },
    { signature: 'deadlock:c:d' },
  ]);
});

test('short of memory, it forgets what matters least, then refuses new workflows, and recovers', async () => {
  let resident = 0;
  const sidecar = await launch(SMALL, { residentBytes: () => resident });
  const many = (name, lines) => rounds(3000, (at) => script(lines, { workflow: `${name} ${at}` }));
  await sidecar.send([...script(['a wait_for b']), ...many('idle', ['x register'])]);
  resident = 0.95 * (await sidecar.metric('tangle_memory_limit_bytes'));
  await sidecar.wait(100);
  expect((await sidecar.send(script(DEADLOCK, { workflow: 'new' }))).status).toBe(503);
  // Or a release would be kept out while its cycle stood.
  expect((await sidecar.send(script(['b wait_for a @20', 'b release a @30']))).status).toBe(200);
  const evicted = (reason) => sidecar.metric(`tangle_evictions_total{reason="${reason}"}`);
  await expect.poll(() => sidecar.wait(4 * GRACE).then(() => evicted('idle'))).toBeGreaterThan(0);
  expect([await evicted('waiting'), await sidecar.metric('tangle_refusals_total{reason="memory"}')]).toEqual([
    0, 1,
  ]);
  resident = 0;
  await sidecar.wait(100);
  expect((await sidecar.send(script(['b wait_for a @50']))).status).toBe(200);
  expect(await sidecar.detections()).toMatchObject([{ type: 'deadlock' }]);
});

test('memory that will not come down does not keep it refusing', async () => {
  let resident = 0;
  const sidecar = await launch(SMALL, { residentBytes: () => resident });
  resident = 0.95 * (await sidecar.metric('tangle_memory_limit_bytes'));
  const statuses = async () => {
    await sidecar.wait(300);
    const sent = rounds(3, () => sidecar.send(script(['a register'], { workflow: newId(4) })));
    return (await Promise.all(sent)).map(({ status }) => status);
  };
  expect(await statuses()).toEqual([503, 503, 503]);
  await expect.poll(statuses).toEqual([200, 200, 200]);
});

test('a large request is applied in slices, between which others have their turn', async () => {
  const sidecar = await launch({ detectors: { workers: 1 } });
  const sent = [];
  const { postMessage } = Worker.prototype;
  using _ = vi.spyOn(Worker.prototype, 'postMessage').mockImplementation(function (message) {
    if (sent.push(message.command.kind) === 1) void sidecar.wait(100);
    postMessage.call(this, message);
  });
  await sidecar.send(rounds(5000, (at) => script(DEADLOCK, { workflow: `w${at}` })));
  expect(sent.filter((kind) => kind !== 'carry')).toEqual(['spans', 'tick', 'spans', 'spans']);
  expect((await sidecar.get('/v1/detections?status=suspected')).total).toBe(5000);
});

test('after a pause of our own, spans waiting in sockets get their chance', async () => {
  const sidecar = await launch();
  await sidecar.send(script(DEADLOCK));
  await sidecar.wait(GRACE, GRACE);
  expect(await sidecar.detections()).toMatchObject([{ status: 'suspected' }]);
});
