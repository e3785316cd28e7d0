import { describe, expect, test } from 'vitest';
import { AgentRun, alarmsOf } from '../support/agent-run.ts';
import { newId } from '../support/otlp.ts';
import { Pipeline } from '../support/pipeline.ts';

const judge = (run, config) => new Pipeline(config).send(run.spans).wait().wait();
const run = () => new AgentRun();
const solo = (laps, lap) =>
  run()
    .agent('clerk', (each) => each.times(laps, lap))
    .end();
const duet = (laps, first, second) =>
  run()
    .times(laps, (each, lap) => each.turn('writer', first(lap)).turn('editor', second(lap)))
    .end();

const NOTICE =
  'The library closes early on Friday while the heating is repaired, so reserved books can be collected from the side entrance until noon, loans due that day are extended over the weekend, and the reading group meets upstairs at the town hall instead, where coffee is served and visitors may borrow spare copies';
const REWORDED = [
  'The depot roof leaks above the loading dock and needs repair before winter.',
  'Above the loading dock the depot roof leaks, and repair is needed before winter.',
  'Before winter, the leaking roof above the depot loading dock must get a repair.',
  'A repair of the depot roof, leaking over the loading dock, is needed before winter comes.',
  'The roof of the depot leaks at the loading dock, so repair it before winter.',
];
const THANKS = ['Thanks a lot!', 'You are welcome.', 'Much appreciated.', 'Any time!', 'Goodbye, take care.'];
const FINDINGS = [
  'Rents rose fastest near the harbour.',
  'Two schools will merge in autumn.',
  'Cycle lanes cut accidents sharply.',
  'The museum reopens after flooding.',
  'Bus fares stay frozen this year.',
  'A clinic is planned beside the park.',
];
const EDITS = [
  ['Friday', 'Thursday'],
  ['heating', 'boiler'],
  ['side', 'garden'],
  ['coffee', 'tea'],
  ['upstairs', 'downstairs'],
  ['noon', 'dusk'],
];
const edited = (count) => EDITS.slice(0, count).reduce((text, [from, to]) => text.replace(from, to), NOTICE);

function delegate(each, depth) {
  if (depth > 0) {
    const input = { task: FINDINGS[depth - 1] };
    const attributes = {
      'gen_ai.tool.name': 'delegate',
      'gen_ai.tool.call.arguments': JSON.stringify(input),
      'gen_ai.tool.call.result': 'It is filed.',
    };
    each
      .ask('delegate', input)
      .within(attributes, () => each.agent('clerk', () => delegate(each, depth - 1)));
  }
  each.say('It is filed.');
}

describe('stuck', () => {
  test.each([
    ['identical rounds', 'exact', () => NOTICE, () => 'Too long.'],
    [
      'rounds that differ in ids, times and counters',
      'exact',
      (lap) => `Attempt ${lap}: sent as ${newId(12)}7a.`,
      (lap) => `Refused at 10:0${lap}:00 after ${lap * 37} ms.`,
    ],
    ['empty messages', 'exact', () => '', () => ''],
    ['rewordings', 'similar', (lap) => REWORDED[lap % REWORDED.length], () => 'Say what it costs.'],
    ['thanks for thanks', expect.any(String), (lap) => THANKS[lap % 5], (lap) => THANKS[(lap + 2) % 5]],
  ])('%s', (_, certainty, first, second) => {
    expect(alarmsOf(judge(duet(7, first, second)))).toMatchObject([
      { signature: 'livelock:editor:writer', certainty },
    ]);
  });

  test('a detection has the pattern and the tokens spent since it began', () => {
    const stuck = run()
      .agent('clerk', (each) =>
        each.say(FINDINGS[0]).times(6, () => each.use('find', { q: 'x' }, 'No results.')),
      )
      .end();
    const [{ laps, tokens, evidence, summary }] = alarmsOf(judge(stuck));
    expect({ laps, tokens, summary }).toEqual({
      laps: 6,
      tokens: 500,
      summary: 'clerk called find 6 times with the same result.',
    });
    expect(evidence).toMatchObject([
      { agent: 'clerk', step: 'model', tool: 'find' },
      { agent: 'clerk', step: 'tool', tool: 'find', outcome: 'fruitless' },
    ]);
  });

  test('the same error, whatever is said in between', () => {
    const stuck = solo(5, (each, lap) =>
      each.use('pay', { sum: 5 }, undefined, { remark: FINDINGS[lap], error: 'denied' }),
    );
    expect(alarmsOf(judge(stuck))).toMatchObject([{ agents: ['clerk'], tool: 'pay' }]);
  });

  test.each([
    (lap) => ({ results: [], response_time: lap / 7 }),
    (lap) => `ConnectionError: <Connection object at 0x7f3a00c${lap}d0>`,
    (lap) => `Cell In[${lap}], File "/tmp/tmpab${lap}cdefg.py": no module named foo`,
    (lap) => `web 0/1 ImagePullBackOff ${lap}m${lap * 7}s, pid 41${lap}0`,
  ])('a result that differs only in noise, case %#', (result) => {
    const stuck = solo(6, (each, lap) => each.use('run', {}, result(lap)));
    expect(alarmsOf(judge(stuck))).toMatchObject([{ tool: 'run', certainty: 'exact' }]);
  });

  test('repeats at uneven spacing', () => {
    const stuck = solo(6, (each, lap) => {
      each.use('build', {}, 'Error: missing header');
      each.times(lap % 3, () => each.use('list', { dir: 'src' }, 'main.c util.c'));
    });
    expect(alarmsOf(judge(stuck))).toMatchObject([{ agents: ['clerk'], tool: 'build' }]);
  });

  test('an agent goes by its tool until its name arrives, and keeps its id', () => {
    const { spans } = solo(6, (each) => each.use('find', { q: 'x' }, 'No results.'));
    const pipeline = new Pipeline().send(spans.slice(0, -2)).wait();
    const [before] = alarmsOf(pipeline);
    expect(before.agents).toEqual(['find']);
    expect(alarmsOf(pipeline.send(spans.slice(-2)).wait())).toMatchObject([
      { id: before.id, agents: ['clerk'] },
    ]);
    expect(pipeline.announced.filter(({ type }) => type === 'livelock')).toHaveLength(1);
  });

  test('agents that call each other ever deeper, of whom only model calls have arrived', () => {
    const deeper = run().times(10, (each, lap) => {
      each.ask(lap % 2 ? 'ask_legal' : 'ask_sales', { question: 'Who signs this?' });
      each.parents.push(newId(8));
    });
    expect(alarmsOf(judge(deeper))).toMatchObject([{ type: 'livelock', status: 'confirmed' }]);
  });
});

describe('healthy', () => {
  test.each([
    ['pagination', solo(12, (each, page) => each.use('list', { page }, { rows: ['a'], next: page + 1 }))],
    ['a poll that shows progress', solo(40, (each, lap) => each.use('check', {}, `${lap * 2}% done`))],
    [
      'a sweep that finds nothing',
      solo(6, (each, lap) =>
        each.use('grep', { for: 'old logger', in: `packages/${EDITS[lap - 1][1]}/src` }, 'No matches found'),
      ),
    ],
    [
      'a build that fails alike while its files are written',
      solo(6, (each, lap) =>
        each
          .use('write_file', { text: FINDINGS[lap - 1] }, 'ok')
          .use('build', {}, undefined, { error: 'exit code 1' }),
      ),
    ],
    ['a question on a schedule', solo(6, (each) => each.say('All is well.').pause(300_000))],
    [
      'one answer to many items, each before the same question',
      run()
        .times(6, (each, lap) =>
          Object.assign(each, { given: [FINDINGS[lap - 1], 'Is that safe?'] }).turn('guard', 'SAFE'),
        )
        .end(),
    ],
    ['a batch with one receipt', solo(9, (each, lap) => each.use('archive', { ticket: lap }, 'ok'))],
    [
      'bounded retries',
      solo(4, (each, lap) =>
        each.use('fetch', {}, lap === 4 ? NOTICE : undefined, { error: lap < 4 ? '503' : undefined }),
      ),
    ],
    ['small real edits, and a reviewer who says the same', duet(6, edited, () => 'Not yet.')],
    [
      'a supervisor who always says the same',
      duet(
        6,
        () => 'Next item, please.',
        (lap) => FINDINGS[lap - 1],
      ),
    ],
    [
      'content capture switched off',
      duet(
        12,
        () => undefined,
        () => undefined,
      ),
    ],
    [
      'one answer to many questions',
      run()
        .times(6, (each, lap) =>
          Object.assign(each, { given: FINDINGS[lap - 1] }).turn('sorter', 'local news'),
        )
        .end(),
    ],
    [
      'an answer that is passed up through nested calls',
      run()
        .agent('clerk', (each) => delegate(each, 6))
        .end(),
    ],
    [
      'fan-out',
      run()
        .times(8, (each, lap) => Object.assign(each, { now: lap }).turn('voter', 'Yes.'))
        .end(),
    ],
    [
      'handoffs that each bring something new',
      run()
        .times(6, (each, lap) => {
          each.agent('hub', () => each.use('transfer_to_scout', { note: 'Go on.' }, 'Transferred.'));
          each.agent('scout', () => each.use('transfer_to_hub', { note: FINDINGS[lap - 1] }, 'Transferred.'));
        })
        .end(),
    ],
  ])('%s', (_, healthy) => {
    expect(alarmsOf(judge(healthy))).toEqual([]);
  });

  test.each([
    [2, { status: 'running' }],
    [2, '"{\\"state\\": \\"confirming\\"}"'],
    [5, { status: 'CREATE_IN_PROGRESS' }],
    [5, 'The export is still in progress.'],
    [60, { rows: 0 }],
  ])('a poll every %i s that gets %j', (seconds, result) => {
    const polling = solo(20, (each) => each.use('check', { job: 7 }, result).pause(seconds * 1000));
    expect(judge(polling).detections).toMatchObject([{ type: 'livelock', severity: 'info' }]);
  });
});
