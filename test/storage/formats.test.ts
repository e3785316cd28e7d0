// What a release has stored must open whole in every later one. WRITE_FORMAT=1 adds the present format's sample.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { FILE_NAME } from '../../src/storage/database.ts';
import { MIGRATIONS } from '../../src/storage/migrations.ts';
import { AgentRun } from '../support/agent-run.ts';
import { DEADLOCK, EXCHANGE, rounds, START, script } from '../support/otlp.ts';
import { GRACE } from '../support/pipeline.ts';
import { newDirectory } from '../support/processes.ts';
import { launch } from '../support/sidecar.ts';

const CONFIG = { resolvers: [{ type: 'escalate', url: 'http://127.0.0.1:1/' }] };
const sampleOf = (format) => new URL(`formats/${format}.db.gz`, import.meta.url);

test.runIf(process.env.WRITE_FORMAT)('a sample of the present format is written', async () => {
  const sidecar = await launch(CONFIG, { ahead: START + 60_000 - Date.now() });
  await sidecar.send(
    [...script(DEADLOCK, { workflow: 'stuck' }), ...script(DEADLOCK, { workflow: 'freed' })],
    { 'service.name': 'shop' },
  );
  await sidecar.wait();
  await sidecar.send([
    ...script(['a cancel @50'], { workflow: 'freed' }),
    ...script(['a wait_for b', 'c wait_for b', 'c release b'], { workflow: 'waiting' }),
    ...script(rounds(3, EXCHANGE), { workflow: 'looping' }),
    ...new AgentRun().use('search', { for: 'rates' }, 'None.').ask('fetch', {}, 'pricer').spans,
  ]);
  await sidecar.close();
  writeFileSync(sampleOf(MIGRATIONS.length), gzipSync(readFileSync(join(sidecar.directory, FILE_NAME))));
});

test.each(MIGRATIONS.map((_, at) => at + 1))('format %i opens whole', async (format) => {
  const directory = newDirectory();
  writeFileSync(join(directory, FILE_NAME), gunzipSync(readFileSync(sampleOf(format))));
  const sidecar = await launch({ ...CONFIG, storage: { directory } }, { ahead: START + 60_000 - Date.now() });
  expect(await sidecar.metric('tangle_outbox_calls')).toBe(3);
  expect((await sidecar.get('/v1/groups')).items).toMatchObject([{ service: 'shop', count: 2, open: 1 }]);
  await sidecar.send([
    ...script(['b wait_for a @50', 'b wait_for c @50'], { workflow: 'waiting' }),
    ...script(EXCHANGE, { workflow: 'looping', from: 100 }),
    ...script(['a release b @50'], { workflow: 'stuck' }),
  ]);
  await sidecar.wait(3 * GRACE);
  await sidecar.wait(60 * GRACE);
  expect(
    (await sidecar.detections()).map(({ signature, resolution }) => `${signature} ${resolution}`).sort(),
  ).toEqual([
    'deadlock:a:b cycle_broken',
    'deadlock:a:b cycle_broken',
    'deadlock:a:b null',
    'livelock:reviewer:writer went_silent',
    'stall:b null',
    'stall:pricer null',
  ]);
});
