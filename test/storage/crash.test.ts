// Kills a real process at random under load. CRASH_KILLS=50 is the long form, and CRASH_SEED picks another.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { seeded } from '../simulation/random.ts';
import { rounds, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { fileWith, newDirectory, node } from '../support/processes.ts';
import { clientOf, ON_FREE_PORTS } from '../support/sidecar.ts';

const KILLS = Number(process.env.CRASH_KILLS ?? 4);
const SENDERS = 6;
const BATCH = 8;

/** Each line is a request. A wait is sent again at the end, as after a lost acknowledgement. */
const PLOTS = {
  stuck: ['a wait_for b @0', 'b wait_for c @10', 'c wait_for a @20'],
  released: ['a wait_for b @0', 'a release b @10', 'b wait_for a @20'],
  overtaken: ['a release b @10', 'b wait_for a @20', 'a wait_for b @0'],
  finished: ['a wait_for b @0', 'b complete @10', 'b wait_for a @20'],
};

/** One sidecar after another on the same directory. */
function succession(hook, random, noteId) {
  const storage = { directory: newDirectory(), max_size: '256MiB' };
  const line = { sidecar: undefined };
  line.start = () => {
    const detectors = { workers: random.between(1, 3), grace: '100ms' };
    const config = { ...ON_FREE_PORTS, storage, detectors, resolvers: [{ type: 'escalate', url: hook.url }] };
    const process = node('dist/cli/main.js', ['serve', '--config', fileWith(JSON.stringify(config))]);
    const listening = process.nextLine().then((first) => {
      // Calls that were owed are made, and logged, while it is still starting.
      if (first) expect(first).toContain('listening');
      line.sidecar = first && clientOf(JSON.parse(first));
    });
    const kill = async () => {
      process.child.kill('SIGKILL');
      const { stdout, stderr } = await process.finished;
      line.sidecar = undefined;
      expect(stderr).toBe('');
      for (const text of stdout.split('\n').slice(0, -1)) noteId(JSON.parse(text).detection);
    };
    return {
      listening,
      kill,
      drain: async () => {
        while (await process.nextLine());
      },
    };
  };
  return line;
}

test(
  `through ${KILLS} kills, every acknowledged deadlock is delivered, under one id, and nothing else`,
  async () => {
    const random = seeded(Number(process.env.CRASH_SEED ?? 1));
    const ids = new Map();
    const noteId = (detection) =>
      detection && ids.getOrInsert(detection.workflow_id, new Set()).add(detection.id);
    const delivered = { confirmed: new Set(), resolved: new Set() };
    const hook = await httpPeer(() => {
      const { data } = JSON.parse(hook.requests.pop().body);
      noteId(data);
      if (random.chance(0.05)) return { status: 500 };
      delivered[data.status].add(data.workflow_id);
      return {};
    });
    const line = succession(hook, random, noteId);
    const acknowledged = async (spans) => {
      while ((await line.sidecar?.send(spans).catch(() => {}))?.status !== 200) await sleep(20);
    };

    const expected = { confirmed: [], resolved: [] };
    let isLoading = true;
    let serial = 0;
    const sender = async () => {
      for (const stuck = []; isLoading;) {
        const plot = random.pick(Object.keys(PLOTS));
        const workflows = rounds(BATCH, () => `${plot} ${serial++}`);
        const spansOf = (text, among = workflows) =>
          among.flatMap((workflow) => script([text], { workflow }));
        const requests = PLOTS[plot].map((text) => spansOf(text));
        for (const spans of [...requests, requests[0]]) await acknowledged(spans);
        if (plot === 'stuck') for (const list of [stuck, expected.confirmed]) list.push(...workflows);
        if (!delivered.confirmed.has(stuck[0])) continue;
        expected.resolved.push(stuck[0]);
        await acknowledged(spansOf('a release b @50', [stuck.shift()]));
        (await line.sidecar?.detections('status=suspected').catch(() => []))?.forEach(noteId);
      }
    };
    const load = Promise.all(rounds(SENDERS, sender));
    for (let kills = 0; kills < KILLS; kills++) {
      const { listening, drain, kill } = line.start();
      const reading = listening.then(drain);
      // One kill in five may come while it is still starting.
      if (random.chance(0.8)) await listening;
      await sleep(random.between(50, 1500));
      await kill();
      await reading;
    }
    const last = line.start();
    void last.listening.then(last.drain);
    isLoading = false;
    await Promise.all([load, last.listening]);

    const isDone = () =>
      Object.keys(expected).every((status) => expected[status].every((id) => delivered[status].has(id)));
    await expect.poll(isDone, { timeout: 60_000 }).toBe(true);
    const totalOf = async (status) => (await line.sidecar.get(`/v1/detections?status=${status}`)).total;
    expect([await totalOf('all'), await totalOf('resolved')]).toEqual([
      expected.confirmed.length,
      expected.resolved.length,
    ]);
    await last.kill();
    expect([...ids.keys()].sort()).toEqual(expected.confirmed.sort());
    expect([...ids].filter(([, own]) => own.size > 1)).toEqual([]);
    expect(delivered.resolved.size).toBe(expected.resolved.length);
    console.log(
      `${serial} workflows, ${expected.confirmed.length} deadlocks, ${expected.resolved.length} resolved`,
    );
    expect(expected.confirmed.length).toBeGreaterThan(0);
  },
  60_000 + 10_000 * KILLS,
);
