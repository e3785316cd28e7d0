import { expect, test } from 'vitest';
import { FUZZERS, fuzz, RUNS } from './fuzz.ts';

// The fuzzer has a limit of its own for a hang.
test.each(Object.keys(FUZZERS))(
  'mutated %s is read or refused, and much of it gets as far as a finding',
  { timeout: 0 },
  (name) => {
    const { accepted, events, detections } = fuzz(name);
    expect(accepted).toBeGreaterThan(RUNS / 3);
    expect(events).toBeGreaterThan(RUNS);
    expect(Object.keys(detections)).toEqual(expect.arrayContaining(['deadlock', 'livelock', 'stall']));
  },
);
