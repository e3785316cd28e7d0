// Three sidecars behind the routing tier must report what one does.
import { expect, test } from 'vitest';
import { findCaptures, readCapture } from '../../bench/accuracy/captures.ts';
import { badly, stamp } from '../simulation/network.ts';
import { seeded } from '../simulation/random.ts';
import { handing, talking, waiting } from '../simulation/workflows.ts';
import { startTier } from '../support/collector.ts';
import { launchReplicas, verdictsOf, waitForStalls } from '../support/fleet.ts';
import { attributeOf, protobufRequest } from '../support/otlp.ts';
import { inProject } from '../support/processes.ts';

async function expectSameAsOne(requests, routing = {}) {
  const [single, ...replicas] = await launchReplicas(4);
  const tier = await startTier(replicas, { ...routing, isSynchronous: true });
  for (const request of requests) await Promise.all([single.deliver(request), tier.deliver(request)]);
  await waitForStalls([single, ...replicas]);
  const verdicts = await verdictsOf([single]);
  expect(await verdictsOf(replicas)).toEqual(verdicts);
  for (const replica of replicas) expect(await verdictsOf([replica])).not.toEqual([]);
  return new Set(verdicts.map((verdict) => verdict.match(/ (\w+)/)[1]));
}

/**
 * Four hosts' late, shuffled and repeated batches, each of which has spans of many workflows.
 * @param recast may change a span, and give its resource more attributes
 */
function generated(recast = (span) => [span]) {
  const random = seeded(6);
  const workflows = Array.from({ length: 90 }, (_, at) => ({
    id: `run-${at}`,
    ...[waiting, talking, handing][at % 3](random),
  }));
  const batches = Map.groupBy(badly(stamp(workflows, random), random), ({ at }) => Math.floor(at / 20_000));
  return [...batches]
    .sort(([a], [b]) => a - b)
    .flatMap(([, batch]) => {
      const byHost = Map.groupBy(
        batch.flatMap(({ group }) => group),
        ({ host }) => host,
      );
      return [...byHost].map(([host, events]) => {
        const bodies = events.map(({ span }) => {
          const [recastSpan, resource] = recast(span, host);
          return protobufRequest([recastSpan], { 'service.instance.id': `host-${host}`, ...resource });
        });
        return { signal: 'traces', body: Buffer.concat(bodies) };
      });
    });
}

const inHostsOwnTrace = (span, host) => ({ ...span, traceId: `${host + 1}${span.traceId.slice(1)}` });
const EVERY_TYPE = new Set(['deadlock', 'livelock', 'coordination_deadlock', 'stall']);

test('by trace, on runs whose spans come from several senders', async () => {
  expect(await expectSameAsOne(generated())).toEqual(EVERY_TYPE);
});

test('by workflow, on runs with a trace for each sender', async () => {
  const requests = generated((span, host) => [inHostsOwnTrace(span, host)]);
  expect(await expectSameAsOne(requests, { byWorkflow: true })).toEqual(EVERY_TYPE);
});

test('by trace, on such runs from applications that have a route of their own, among others', async () => {
  const requests = generated((span, host) => {
    const application = Number(attributeOf(span, 'tangle.workflow.id').stringValue.at(-1));
    return application < 5 ? [span] : [inHostsOwnTrace(span, host), { 'tangle.route': `app-${application}` }];
  });
  expect(await expectSameAsOne(requests)).toEqual(EVERY_TYPE);
});

test.each(['trace', 'workflow'])('by %s, on the spans and log records of real frameworks', async (key) => {
  const root = inProject('test/captures');
  const captures = await Promise.all((await findCaptures(root)).map((name) => readCapture(root, name)));
  const requests = captures.flatMap((capture) => capture.requests);
  const types = await expectSameAsOne(requests, { byWorkflow: key === 'workflow' });
  expect([...types]).toEqual(expect.arrayContaining(['livelock', 'stall']));
});
