import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createEvent, EVENT_TYPES } from '../../src/detect/event.ts';
import { PackedEvents } from '../../src/shard/packed-events.ts';
import { SEEDED } from '../support/arbitraries.ts';

/** Mostly the same from event to event, as in a real workflow. */
const usually = (value, otherwise) =>
  fc.oneof({ arbitrary: fc.constant(value), weight: 12 }, { arbitrary: otherwise, weight: 1 });
const name = fc.oneof(fc.constantFrom('', 'writer', 'editor'), fc.string());
const word = usually(7, fc.integer());

const event = fc
  .record({
    type: fc.constantFrom(...EVENT_TYPES),
    time: fc.double(),
    digest: fc.double(),
    sequence: usually(0, fc.maxSafeInteger()),
    arrivedAt: usually(1, fc.nat()),
    agent: name,
    target: name,
    label: usually('', name),
    source: fc.constantFrom({ service: 'a', environment: null }, { service: 'b', environment: 'live' }),
    step: usually(undefined, fc.record({ round: fc.nat() })),
    turn: usually(undefined, fc.record({ place: fc.nat() })),
    trace0: word,
    trace1: word,
    trace2: word,
    trace3: word,
    span0: fc.integer(),
    span1: fc.integer(),
  })
  .map((fields) => ({ ...createEvent('end', 0, ''), ...fields }));

test('workflows that are packed side by side each unpack as they were', async () => {
  const workflows = fc.array(fc.array(event, { maxLength: 128, size: 'max' }), { maxLength: 4 });
  const property = fc.property(workflows, (all) => {
    const packed = all.map((events) => new PackedEvents(events, 'ended'));
    expect(packed.map((each) => each.unpack())).toEqual(all);
    const stretches = all.reduce((earlier, events) => new PackedEvents(events, 'active', earlier), undefined);
    expect(stretches?.unpack() ?? []).toEqual(all.flat());
  });
  await fc.assert(property, { ...SEEDED, numRuns: 30 });
});
