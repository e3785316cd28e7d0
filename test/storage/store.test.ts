import fs, { statSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FILE_NAME, openDatabase } from '../../src/storage/database.ts';
import { MIGRATIONS } from '../../src/storage/migrations.ts';
import { DEADLOCK, inWorkflows, script, span } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { GRACE } from '../support/pipeline.ts';
import { fileWith, newDirectory, node } from '../support/processes.ts';
import { launch, ON_FREE_PORTS } from '../support/sidecar.ts';

const DAY = 86_400_000;
const AT_ONCE = { detectors: { grace: 0 } };
const RELEASE = ['a release b @100'];
const serveIn = (directory) =>
  node('dist/cli/main.js', [
    'serve',
    '--config',
    fileWith(JSON.stringify({ ...ON_FREE_PORTS, storage: { directory } })),
  ]).finished;

test('a second process on the directory is refused, and the first goes on', async () => {
  const first = await (await launch()).restart();
  expect(await serveIn(first.directory)).toMatchObject({
    code: 1,
    stderr: `cannot use ${first.directory} (storage.directory): another process is using it; give each sidecar a directory of its own\n`,
  });
  expect((await first.send(script(DEADLOCK))).status).toBe(200);
  expect(statSync(join(first.directory, FILE_NAME)).mode & 0o077).toBe(0);
});

test('a newer format, another kind of file and a path that is no directory are each refused by name', async () => {
  const [newer, foreign] = [newDirectory(), newDirectory()];
  openDatabase(newer, [...MIGRATIONS, 'CREATE TABLE later (x)']).close();
  writeFileSync(join(foreign, FILE_NAME), 'some notes '.repeat(100));
  const results = await Promise.all([newer, foreign, join(foreign, FILE_NAME, 'below')].map(serveIn));
  expect(results.map(({ code, stderr }) => [code, stderr.split('(storage.directory): ')[1]])).toEqual([
    [1, expect.stringContaining(`it is in format ${MIGRATIONS.length + 1}`)],
    [1, expect.stringContaining('is not a database')],
    [1, expect.stringContaining('ENOTDIR')],
  ]);
});

test('a migration keeps the data, and one that fails leaves the format as it was', async () => {
  const sidecar = await launch(AT_ONCE);
  await sidecar.send(script(DEADLOCK));
  await sidecar.close();
  const addition = 'ALTER TABLE detections ADD COLUMN note TEXT';
  expect(() => openDatabase(sidecar.directory, [...MIGRATIONS, addition, 'NONSENSE'])).toThrow(
    'syntax error',
  );
  using database = openDatabase(sidecar.directory, [...MIGRATIONS, addition]);
  expect(database.prepare('SELECT type, note FROM detections').all()).toEqual([
    { type: 'deadlock', note: null },
  ]);
});

test('detections are grouped by service, environment and signature, with counts and a few examples', async () => {
  const sidecar = await launch(AT_ONCE);
  await sidecar.send(inWorkflows(8, DEADLOCK), { 'service.name': 'shop' });
  await sidecar.send(inWorkflows(2, RELEASE));
  await sidecar.send(script(DEADLOCK), { 'service.name': 'bank' });
  await sidecar.send(script(['b wait_for c @20', 'c wait_for a @30']), { 'service.name': 'bank' });
  const { items, total } = await sidecar.get('/v1/groups');
  expect([total, items.toSorted((a, b) => a.count - b.count)]).toMatchObject([
    2,
    [
      { service: 'bank', signature: 'deadlock:a:b:c', count: 1, open: 1, examples: [{ workflow_id: 'w' }] },
      {
        service: 'shop',
        signature: 'deadlock:a:b',
        severity: 'critical',
        count: 8,
        open: 6,
        examples: { length: 5 },
      },
    ],
  ]);
  const [shop] = (await sidecar.get('/v1/groups?service=shop&type=deadlock')).items;
  expect((await sidecar.get(`/v1/detections?group_id=${shop.id}&status=resolved`)).total).toBe(2);
});

test('a page runs on from the suspicions into the rest', async () => {
  const sidecar = await launch();
  await sidecar.send(inWorkflows(3, DEADLOCK, 'old'));
  await sidecar.wait();
  await sidecar.send(inWorkflows(2, DEADLOCK, 'new'));
  const pageAt = async (offset) =>
    (await sidecar.detections(`status=all&limit=2&offset=${offset}`)).map(({ workflow_id }) => workflow_id);
  expect([await pageAt(1), await pageAt(3), await pageAt(5)]).toEqual([
    ['new0', 'old2'],
    ['old1', 'old0'],
    [],
  ]);
});

test('past max_age a detection goes with its group, unless a detector still follows it', async () => {
  const before = await launch(AT_ONCE);
  await before.send([...script([...DEADLOCK, 'c wait_for c']), ...inWorkflows(1, DEADLOCK)]);
  await before.send([...inWorkflows(1, RELEASE), ...script(['c complete @100'])]);
  const younger = await before.restart({ downtime: 29 * DAY });
  await younger.wait(1000);
  expect(await younger.detections()).toHaveLength(3);
  const after = await younger.restart({ downtime: 2 * DAY });
  await after.wait(1000);
  expect(await after.detections()).toMatchObject([{ workflow_id: 'w', status: 'confirmed' }]);
  expect((await after.get('/v1/groups')).items).toMatchObject([
    { signature: 'deadlock:a:b', count: 2, open: 1 },
  ]);
  expect(await after.metric('tangle_detections_deleted_total{reason="age"}')).toBe(2);
});

test('past max_size the oldest at info go first, and their group keeps its count', async () => {
  const sidecar = await launch({ ...AT_ONCE, storage: { max_size: '16MiB' } });
  await sidecar.send(script(DEADLOCK));
  await sidecar.send(script(RELEASE));
  for (let round = 0; round < 20; round++) {
    await sidecar.send(
      inWorkflows(1000, ['a handoff b', 'b handoff a', 'a complete', 'b complete'], `${round} `),
    );
    await sidecar.wait(1000);
  }
  expect(await sidecar.metric('tangle_detections_deleted_total{reason="size"}')).toBeGreaterThan(5000);
  expect(await sidecar.detections('status=all&type=deadlock')).toHaveLength(1);
  expect((await sidecar.get('/v1/groups?type=coordination_deadlock')).items).toMatchObject([
    { count: 20_000 },
  ]);
  const sizes = ['', '-wal'].map((suffix) => statSync(join(sidecar.directory, FILE_NAME + suffix)).size);
  expect(sizes[0] + sizes[1]).toBeLessThan(16 * 2 ** 20 * 1.1);
});

test('the journal keeps within a small store, however much goes through it', async () => {
  const sidecar = await launch({ storage: { max_size: '16MiB' } });
  await sidecar.send(inWorkflows(5000, ['a wait_for b']));
  let most = 0;
  for (let round = 0; round < 40; round++) {
    await sidecar.send(inWorkflows(2500, ['a complete'], `${round} ${'-'.repeat(200)}`));
    await sidecar.wait(250);
    most = Math.max(most, await sidecar.metric('tangle_storage_bytes'));
  }
  expect(most).toBeLessThan(8 * 2 ** 20);
  expect((await (await sidecar.crash()).get('/v1/stats')).graph_edges).toBe(5000);
});

test('a deadlock whose workflow has been forgotten can be dismissed', async () => {
  const hook = await httpPeer();
  const before = await launch({ ...AT_ONCE, resolvers: [{ type: 'escalate', url: hook.url }] });
  await before.send(script(DEADLOCK));
  const [{ id }] = await before.detections();
  const dismiss = (sidecar) => sidecar.admin(`/v1/detections/${id}/dismiss`, { method: 'POST' });
  await before.wait(DAY);
  const after = await before.restart();
  expect(await after.metric('tangle_active_detections{type="deadlock"}')).toBe(1);
  expect(await (await dismiss(after)).json()).toMatchObject({ status: 'resolved', resolution: 'dismissed' });
  expect(JSON.parse((await hook.received(2))[1].body).type).toBe('detection.resolved');
});

test('with no room to write, it says so, refuses what it cannot keep, and recovers by itself', async () => {
  using opening = vi.spyOn(DatabaseSync.prototype, 'exec');
  const sidecar = await launch();
  const [database] = opening.mock.contexts;
  await sidecar.send(script(DEADLOCK, { workflow: 'late release' }));
  // SQLite takes this as the present size, and then fails as it does on a full disk.
  database.exec('PRAGMA max_page_count = 1');
  const spans = inWorkflows(200, ['a wait_for b']);
  const refusal = await sidecar.send(spans);
  expect([refusal.status, await refusal.text()]).toEqual([503, expect.stringContaining('disk may be full')]);
  expect((await sidecar.send([span({})])).status).toBe(200);
  await sidecar.wait(100 * GRACE);
  expect(await sidecar.detections()).toMatchObject([{ status: 'suspected' }]);
  expect(await sidecar.metric('tangle_storage_writable')).toBe(0);
  expect(sidecar.logs.filter(({ problem }) => problem === 'database or disk is full')).toHaveLength(1);

  database.exec('PRAGMA max_page_count = 1000000');
  await sidecar.wait(1000);
  expect((await sidecar.send([...spans, ...script(RELEASE, { workflow: 'late release' })])).status).toBe(200);
  const after = await sidecar.crash();
  await after.wait(4 * GRACE);
  expect([(await after.get('/v1/stats')).graph_edges, await after.detections()]).toEqual([201, []]);
});

test('nobody is paged for a detection until it is stored', async () => {
  using opening = vi.spyOn(DatabaseSync.prototype, 'exec');
  const hook = await httpPeer();
  const sidecar = await launch({ resolvers: [{ type: 'escalate', url: hook.url }] });
  const [database] = opening.mock.contexts;
  await sidecar.send(inWorkflows(20, DEADLOCK));
  database.exec('PRAGMA max_page_count = 1');
  await sidecar.wait();
  expect([
    await sidecar.metric('tangle_storage_writable'),
    await sidecar.metric('tangle_outbox_calls'),
    hook.requests,
  ]).toEqual([0, 0, []]);
  database.exec('PRAGMA max_page_count = 1000000');
  await sidecar.wait(1000);
  expect(await hook.received(20)).toHaveLength(20);
});

test('a small store is not emptied for a disk that others have filled', async () => {
  const statfs = vi.spyOn(fs, 'statfsSync').mockReturnValue({ bavail: 0, bsize: 4096 });
  syncBuiltinESMExports();
  onTestFinished(() => {
    statfs.mockRestore();
    syncBuiltinESMExports();
  });
  const sidecar = await launch(AT_ONCE);
  await sidecar.send(inWorkflows(50, DEADLOCK));
  await sidecar.send(inWorkflows(50, RELEASE));
  await sidecar.wait(1000);
  expect(statfs).toHaveBeenCalled();
  expect(await sidecar.detections('status=resolved')).toHaveLength(50);
});
