// What a shard makes of its journal.
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { findCaptures, readCapture } from '../../bench/accuracy/captures.ts';
import { AgentRun } from '../support/agent-run.ts';
import { DEADLOCK, EXCHANGE, rounds, script, span } from '../support/otlp.ts';
import { GRACE } from '../support/pipeline.ts';
import { Restartable } from '../support/restartable.ts';

const AFTER = 600_000;
const BACKLOG = 3 * GRACE;
const OUTAGE = { isOutage: true };
const POD = { 'service.instance.id': 'pod-1' };
const WAIT_TOOLS = { detectors: { deadlock: { wait_tools: [{ tool: 'await', argument: 'peer' }] } } };
const hung = () => new AgentRun().ask('fetch_rates', { from: 'EUR' }, 'pricer');
const sent = (lines, options) => new Restartable().send(script(lines, options));

describe.each(['crash', 'restart'])('after a %s', (how) => {
  test('a wait from before closes a cycle, which waits for the backlog', () => {
    const pipeline = sent(['a wait_for b'])
      .wait(AFTER / 2)
      [how]()
      .send(script(['b wait_for a @50']));
    expect(pipeline.wait(BACKLOG - 2).verdicts).toEqual(['suspected deadlock:a:b']);
    expect(pipeline.wait(2).verdicts).toEqual(['confirmed deadlock:a:b']);
  });

  test.each([
    ['its release', ['a release b @10']],
    ['a release in the same instant', ['a release b @0']],
    ['the end of its target', ['b complete @10', 'c register @5']],
  ])('a wait that comes again is still closed by %s', (_, lines) => {
    const wait = script(['a wait_for b @0']);
    const pipeline = new Restartable()
      .send([...wait, ...script(lines)])
      .rotate()
      .rotate()
      [how]();
    expect(pipeline.send([...wait, ...script(['b wait_for a @20'])]).wait(BACKLOG).verdicts).toEqual([]);
  });

  test('a deadlock is not announced again, and resolves when it breaks', () => {
    const pipeline = sent(DEADLOCK).wait().rotate().rotate()[how]().wait(BACKLOG)[how]();
    expect(pipeline.send(script(['a release b @50'])).verdicts).toEqual([
      'resolved deadlock:a:b cycle_broken',
    ]);
    expect(pipeline.announced).toHaveLength(1);
  });

  test("a trace's root still ends its deadlock", () => {
    const trace = 'ab'.repeat(16);
    const pipeline = sent(DEADLOCK, { workflow: null, trace }).wait()[how]();
    expect(pipeline.send([span({ trace, end: 100 })]).verdicts).toEqual([
      'resolved deadlock:a:b workflow_ended',
    ]);
  });

  test("a tool's span still closes its wait, and one that is open still counts", () => {
    const run = new AgentRun().ask('await', { peer: 'b' }, 'a').ask('await', { peer: 'd' }, 'c');
    const pipeline = new Restartable(WAIT_TOOLS).send(run.spans.splice(0))[how]();
    run.add('await', { 'gen_ai.tool.name': 'await', 'gen_ai.agent.name': 'a' });
    run.ask('await', { peer: 'a' }, 'b').ask('await', { peer: 'c' }, 'd');
    expect(pipeline.send(run.spans)[how]().wait(BACKLOG).verdicts).toEqual(['confirmed deadlock:c:d']);
  });

  test('a wait that was given up for a gap in the spans stays so', () => {
    const pipeline = sent(['a wait_for b']);
    pipeline.run({ kind: 'gap', workflows: ['w'] });
    expect(
      pipeline[how]()
        .send(script(['b wait_for a @50']))
        .wait(BACKLOG).verdicts,
    ).toEqual([]);
  });

  test('a forgotten workflow stays forgotten', () => {
    const pipeline = sent(['a wait_for b'])
      .wait(AFTER + GRACE)
      .wait(3_600_000)
      [how]()
      .wait(AFTER + BACKLOG);
    expect(pipeline.verdicts).toEqual(['resolved stall:a went_silent']);
  });

  test('a loop that goes on keeps its id, and counts on from where it was', () => {
    const pipeline = sent(rounds(600, EXCHANGE))
      .wait()
      .wait(BACKLOG)
      .send(script(EXCHANGE, { from: 12_000 }))
      .wait();
    pipeline[how]()
      .send(script(rounds(10, EXCHANGE), { from: 20_000 }))
      .wait(BACKLOG)
      .wait();
    expect(pipeline.announced).toHaveLength(1);
    expect(pipeline.detections).toMatchObject([{ status: 'confirmed', laps: how === 'restart' ? 610 : 600 }]);
  });

  test('a loop that does not go on is resolved', () => {
    const pipeline = sent(rounds(5, EXCHANGE))
      .wait()
      [how]()
      .wait(BACKLOG + AFTER + 1);
    expect(pipeline.verdicts).toEqual(['resolved livelock:reviewer:writer went_silent']);
  });

  test('a loop that was resolved is not found again, even if its spans come again', () => {
    const spans = script([...rounds(5, EXCHANGE), 'writer send reviewer new']);
    const pipeline = new Restartable().send(spans).wait()[how]().send(spans).wait(BACKLOG);
    expect(pipeline.verdicts).toEqual(['resolved livelock:reviewer:writer new_work']);
  });

  test('a stall keeps its id and its severity, and ends with its run', () => {
    const run = hung();
    const pipeline = new Restartable().send(run.spans.splice(0), POD).send([span({ at: 2 * AFTER })], POD);
    pipeline
      .wait(AFTER + GRACE)
      [how]()
      .wait(BACKLOG);
    expect(pipeline.detections).toMatchObject([
      { status: 'confirmed', severity: 'warning', summary: expect.not.stringContaining('stopped') },
    ]);
    expect(pipeline.send(run.end().spans, POD).verdicts).toEqual(['resolved stall:pricer workflow_ended']);
    expect(pipeline.announced).toHaveLength(1);
  });
});

test('a restart keeps the repeats and the silence so far', () => {
  const looping = sent(rounds(3, EXCHANGE))
    .restart()
    .send(script(EXCHANGE, { from: 100 }))
    .wait(BACKLOG);
  expect(looping.verdicts).toEqual(['confirmed livelock:reviewer:writer']);
  const silent = new Restartable()
    .send(hung().spans)
    .wait(AFTER - 100_000)
    .restart()
    .crash()
    .wait(90_000);
  expect(silent.verdicts).toEqual([]);
  expect(silent.wait(BACKLOG).verdicts).toEqual(['confirmed stall:pricer']);
});

test('what a restart saved does not outlive the answer to it', () => {
  const run = hung();
  const pipeline = new Restartable().send(run.spans.splice(0)).restart();
  pipeline
    .send(run.say('Done.', { agent: 'pricer' }).spans)
    .crash()
    .wait(2 * AFTER);
  expect(pipeline.verdicts).toEqual([]);
});

describe('after an outage, in which spans may have been lost', () => {
  test('work that was under way is no stall, unless it had long been silent', () => {
    const pipeline = new Restartable()
      .send(hung().spans)
      .wait(AFTER / 2)
      .send(script(['a wait_for b']));
    pipeline
      .send(new AgentRun().ask('lookup', {}, 'clerk').spans)
      .restart(OUTAGE)
      .wait(2 * AFTER);
    expect(pipeline.verdicts).toEqual(['confirmed stall:pricer']);
  });

  test('a cycle through an older wait must stand for as long as a stall', () => {
    const pipeline = sent(['a wait_for b'])
      .crash(OUTAGE)
      .send(script(['b wait_for a @50']));
    expect(pipeline.wait(AFTER - 2).verdicts).toEqual(['suspected deadlock:a:b']);
    expect(pipeline.wait(1).verdicts).toEqual(['confirmed deadlock:a:b']);
  });

  test('repeats do not add up across it', () => {
    const pipeline = sent(rounds(3, EXCHANGE))
      .restart(OUTAGE)
      .send(script(EXCHANGE, { from: 100 }));
    expect(pipeline.wait(BACKLOG).verdicts).toEqual([]);
  });
});

test('a restart or a crash after each request raises no false alarm in any capture, and none twice', async () => {
  const root = process.env.CAPTURES ?? fileURLToPath(new URL('../captures', import.meta.url));
  let kept = 0;
  for (const name of await findCaptures(root)) {
    const { requests, verdict } = await readCapture(root, name);
    const alarms = (between) => {
      const pipeline = new Restartable();
      for (const { body, signal } of requests) between(pipeline.sendBytes(body, signal).wait(1000));
      const { detections } = pipeline.wait(BACKLOG).wait(AFTER);
      return detections
        .filter(({ type, severity }) => severity !== 'info' || type === 'stall')
        .map(({ type }) => type);
    };
    const usual = alarms(() => {});
    const [restarted, crashed] = [alarms((each) => each.restart()), alarms((each) => each.crash())];
    for (const types of [restarted, crashed]) {
      for (const type of types)
        expect(types.filter((each) => each === type).length, `${name} ${type}`).toBeLessThanOrEqual(
          usual.filter((each) => each === type).length,
        );
    }
    if (verdict === 'stall') expect(restarted, name).toEqual(usual);
    kept += restarted.length;
    if (process.env.CAPTURES && restarted.length < usual.length) console.log(name, usual, restarted);
  }
  expect(kept).toBeGreaterThan(10);
});

test('releases that came ahead of their waits survive a crash, though their workflow looked over', () => {
  const pipeline = new Restartable().send(script(['a release b @10', 'b release a @11', 'c complete @12']));
  pipeline.crash().send(script(['a wait_for b @1', 'b wait_for a @2']));
  expect(pipeline.wait(4 * GRACE).verdicts).toEqual([]);
});
