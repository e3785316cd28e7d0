import { eventSpan } from '../support/otlp.ts';
import { GRACE, Pipeline } from '../support/pipeline.ts';

export const TICK = 250;
export const PATIENT = { detectors: { stall: { after: '1d' } }, limits: { workflow_idle: '1d' } };
const HOSTS = 4;
const RETRY_HORIZON = 4 * 60_000;

/** Gives each event its host, and its span as that host's clock stamps it. All workflows share the hosts. */
export function stamp(workflows, random) {
  return workflows.flatMap(({ id, events, skew }) => {
    const start = GRACE + random.below(120_000);
    const offsets = Array.from({ length: HOSTS }, () => random.between(-skew, skew));
    const firstHost = random.below(HOSTS);
    const trace = random.hex(16);
    return events.map((event) => {
      const host = (firstHost + event.agent.charCodeAt(0)) % HOSTS;
      const time = start + event.time;
      return {
        time,
        host,
        span: eventSpan({ ...event, workflow: id, trace, id: random.hex(8), at: time + offsets[host] }),
      };
    });
  });
}

export const perfectly = (stamped) =>
  [...groupBy(stamped, ({ time }) => time)].map(([at, group]) => ({ at, group }));

/** Each host flushes on its own beat. Its batches are split, shuffled, delayed by up to `grace` in all, and repeated. */
export function badly(stamped, random) {
  const beats = Array.from({ length: HOSTS }, (_, host) => [50, 1000, 3100, 5000][host]);
  const flushOf = ({ time, host }) => Math.ceil(time / beats[host]) * beats[host];
  const batches = groupBy(stamped, (each) => `${each.host} ${flushOf(each)} ${random.below(3)}`);
  return [...batches.values()].flatMap((batch) => {
    const earliest = flushOf(batch[0]);
    const latest = Math.min(...batch.map(({ time }) => time)) + GRACE - 1;
    const at = random.pick([earliest, latest, random.between(earliest, latest)]);
    const copies = random.chance(0.3)
      ? [at, at + random.below(random.pick([100, GRACE, RETRY_HORIZON]))]
      : [at];
    return copies.map((time) => ({ at: time, group: random.shuffled(batch) }));
  });
}

/** Plays deliveries into a pipeline, until everything has had time to be confirmed and resolved. */
export function play(deliveries, pipeline = new Pipeline(PATIENT), afterEach = () => {}) {
  let nextTick = 0;
  const runUntil = (time) => {
    for (; nextTick <= time; nextTick += TICK) pipeline.wait(Math.max(0, nextTick - pipeline.now));
    pipeline.now = Math.max(time, pipeline.now);
  };
  for (const { at, group } of deliveries.toSorted((a, b) => a.at - b.at)) {
    runUntil(at);
    pipeline.send(group.map(({ span }) => span));
    afterEach();
  }
  runUntil(pipeline.now + 4 * GRACE);
  return pipeline;
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
