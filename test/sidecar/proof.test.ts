import { expect, test } from 'vitest';
import { script } from '../support/otlp.ts';
import { attemptsOf, puppetOf } from '../support/puppet.ts';
import { launch } from '../support/sidecar.ts';

async function crosswise(config) {
  const sidecar = await launch(config);
  const [first, second] = await Promise.all(['first', 'second'].map((id) => puppetOf(sidecar, id)));
  await first.emit(['a wait_for b']);
  await second.emit(['b wait_for a @20']);
  return { sidecar, first, second };
}

test('a deadlock is confirmed at once when every client vouches for its waits, and not before', async () => {
  const { sidecar, first, second } = await crosswise();
  expect(await first.vouch()).toMatchObject({
    workflow_id: 'w',
    waits: [{ agent: 'a', target: 'b', sequence: 1 }],
  });
  await first.catchUp();
  expect(await sidecar.detections()).toMatchObject([{ status: 'suspected' }]);
  await second.vouch();
  await expect.poll(sidecar.detections).toMatchObject([{ status: 'confirmed' }]);
});

test('a wait that its client says is over is dropped, though its release never comes', async () => {
  const { sidecar, first, second } = await crosswise();
  await Promise.all([first.vouch(false), second.vouch()]);
  await expect.poll(sidecar.detections).toEqual([]);
  await sidecar.wait();
  expect(await sidecar.detections()).toEqual([]);
});

test('an answer that is on its way has time to arrive before anyone is asked', async () => {
  const { sidecar, first, second } = await crosswise({ detectors: { deadlock: { settle: '500ms' } } });
  await sidecar.wait(499);
  await Promise.all([first.catchUp(), second.catchUp()]);
  expect([first.received, second.received]).toEqual([[], []]);
  await sidecar.wait(1);
  await Promise.all([first.vouch(), second.vouch()]);
  await expect.poll(sidecar.detections).toMatchObject([{ status: 'confirmed' }]);
});

test('a later wait of the same pair is asked about in its turn', async () => {
  const { sidecar, first, second } = await crosswise();
  await first.emit(['a wait_for b @30']);
  await Promise.all([first.vouch(false), second.vouch()]);
  const [check] = await Promise.all([first.vouch(), second.vouch()]);
  expect(check.waits).toEqual([{ agent: 'a', target: 'b', sequence: 2 }]);
  await expect.poll(sidecar.detections).toMatchObject([{ status: 'confirmed' }]);
});

test('a cycle with a wait that no client stated must stand for grace', async () => {
  const sidecar = await launch();
  const puppet = await puppetOf(sidecar);
  await sidecar.send(script(['b wait_for a']));
  await sidecar.wait();
  await puppet.emit(['a wait_for b']);
  await puppet.vouch();
  await puppet.catchUp();
  await sidecar.wait(1000);
  expect(await sidecar.detections()).toMatchObject([{ status: 'suspected' }]);
  await sidecar.wait();
  expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed' }]);
});

test("nobody is cancelled while another member's client cannot vouch for its wait", async () => {
  const { sidecar, first, second } = await crosswise({ resolvers: [{ type: 'cancel_youngest' }] });
  await first.disconnect();
  await second.vouch();
  await sidecar.wait();
  await second.vouch();
  await second.catchUp();
  await sidecar.wait(5000);
  await expect.poll(attemptsOf(sidecar)).toEqual(['cancel_youngest failed: the client is not connected']);
  expect(second.received.map(({ type }) => type)).toEqual(['check', 'check']);
});

test('the youngest is the last to act itself, however early another named it', async () => {
  const sidecar = await launch({ resolvers: [{ type: 'cancel_youngest', dry_run: true }] });
  const puppet = await puppetOf(sidecar);
  await puppet.emit(['a wait_for c', 'b wait_for a', 'c wait_for b']);
  await puppet.vouch();
  await expect
    .poll(sidecar.detections)
    .toMatchObject([{ attempts: [{ outcome: 'dry_run', agents: ['c'] }] }]);
});
