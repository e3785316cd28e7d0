import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { TangleMonitor } from '../../clients/typescript/src/index.ts';
import { useBrowser } from '../support/browser.ts';
import { cancellationOf, monitorOf, never } from '../support/monitor.ts';
import { DEADLOCK, script } from '../support/otlp.ts';
import { puppetOf } from '../support/puppet.ts';
import { launch } from '../support/sidecar.ts';

const open = useBrowser();

async function signIn(page, token) {
  await page.getByLabel('Token', { exact: true }).fill(token);
  await page.keyboard.press('Enter');
}

/** A real client whose two agents wait for each other, and the page at the link that a webhook would carry. */
async function paged(auth) {
  const sidecar = await launch({ auth });
  const monitor = monitorOf(sidecar, { token: auth.token });
  void monitor.waiting('w', 'writer', 'editor', never).catch(() => {});
  const cancelled = cancellationOf(monitor.waiting('w', 'editor', 'writer', never));
  const headers = { authorization: `Bearer ${auth.admin_token ?? auth.token}` };
  const list = async () => (await (await sidecar.admin('/v1/detections', { headers })).json()).items;
  await expect.poll(list).toHaveLength(1);
  const [{ url }] = await list();
  return { cancelled, list, page: await open(sidecar, new URL(url).hash) };
}

test("an operator gives a token, confirms a cancel, and the client's agent is cancelled", async () => {
  const { page, cancelled, list } = await paged({ token: 'app-secret', admin_token: 'op-secret' });
  await signIn(page, 'app-secret');
  await page.getByText('That token was not accepted.').waitFor();
  await signIn(page, 'op-secret');
  await page.role('button', 'Cancel editor').waitFor();
  await page.reload();

  await page.role('button', 'Cancel editor').click();
  await page.role('dialog', 'Cancel editor?').waitFor();
  await page.keyboard.press('Escape');
  await expect.poll(page.focused).toBe('Cancel editor');
  expect(await list()).toMatchObject([{ attempts: [{ by: 'chain' }] }]);

  await page.keyboard.press('Enter');
  await page.role('dialog').getByRole('button', { name: 'Cancel editor' }).click();
  await cancelled;
  await expect.poll(page.textsOf('[role=status]')).toEqual(['Succeeded. The client has done it.']);
  await expect.poll(list).toEqual([]);
  await page.refresh();
  await expect.poll(page.textsOf('.hero .badge')).toEqual(['Critical', 'Resolved']);
  expect(await page.focused()).toBe('Succeeded. The client has done it.');
  expect(await page.role('region', 'What has been tried').textContent()).toContain('by an operator');
  expect([page.url(), ...page.asked].join()).not.toContain('secret');

  await page.role('button', 'Forget token').click();
  await expect.poll(page.textsOf('h1')).toEqual(['This sidecar needs a token']);
});

test("with only the applications' token, it says why an action is refused", async () => {
  const { page } = await paged({ token: 'app-secret' });
  await signIn(page, 'app-secret');
  await page.role('button', 'Cancel all').click();
  await page.role('dialog').getByRole('button', { name: 'Cancel all' }).click();
  await expect
    .poll(page.textsOf('[role=status]'))
    .toEqual([expect.stringMatching(/^Refused: actions need auth.admin_token/)]);
});

test('Sources shows a sender that has no token, and the options that get a client in', async () => {
  const sidecar = await launch({ auth: { token: 'app-secret' } });
  const page = await open(sidecar);
  await signIn(page, 'app-secret');
  await sidecar.send(script(DEADLOCK));
  const snippet = await page.locator('pre', { hasText: 'TangleMonitor' }).textContent();
  await page.refresh();
  await expect.poll(page.textsOf('h1')).toEqual(['All that has arrived was rejected']);
  await expect
    .poll(() => page.role('region', 'Rejected').textContent())
    .toMatch(/wrong token1 request.*`token` option/);

  const monitor = runInNewContext(snippet, {
    TangleMonitor,
    process: { env: { TANGLE_TOKEN: 'app-secret' } },
  });
  monitor.register('w', 'writer');
  await monitor.close();
  expect(await sidecar.metric('tangle_events_total{type="register"}')).toBe(1);
});

test('once the client has gone, it says why nothing can be cancelled, and dismisses', async () => {
  const sidecar = await launch({ resolvers: [] });
  const puppet = await puppetOf(sidecar);
  await puppet.emit(DEADLOCK);
  await sidecar.wait();
  await puppet.disconnect();
  await expect.poll(() => sidecar.metric('tangle_client_streams')).toBe(0);
  const [{ id }] = await sidecar.detections();
  const page = await open(sidecar, `#/detections/${id}`);
  await page.getByText('The client of 2 agents is not connected').waitFor();
  expect(await page.textsOf('button:disabled')()).toEqual(['Cancel the youngest', 'Cancel all']);
  await page.role('button', 'Dismiss').click();
  await page.role('dialog').getByRole('button', { name: 'Dismiss' }).click();
  await page.role('region', 'What to do').getByText('An operator dismissed it.').waitFor();
});

test("a tiebreaker reaches a looping agent's client", async () => {
  const sidecar = await launch();
  const monitor = monitorOf(sidecar);
  for (let lap = 0; lap < 5; lap++) monitor.send('w', 'writer', 'editor', 'the draft');
  await expect.poll(() => sidecar.wait().then(sidecar.detections)).toMatchObject([{ status: 'confirmed' }]);
  const [{ id }] = await sidecar.detections();
  const page = await open(sidecar, `#/detections/${id}`);
  await page.role('button', 'Break the tie').click();
  await expect
    .poll(page.textsOf('[role=status]'))
    .toEqual([expect.stringMatching(/^Succeeded. The client has queued it/)]);
});

/** Serves a sidecar under /ops/tangle/, and answers 502 while `isDown`. */
async function proxyTo({ addresses }) {
  const proxy = { isDown: false };
  const server = createServer((incoming, outgoing) => {
    if (proxy.isDown) return outgoing.writeHead(502).end();
    const { url, method, headers } = incoming;
    const onward = request(
      `http://${addresses.admin}${url.replace('/ops/tangle', '')}`,
      { method, headers },
      (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { addresses: { admin: `127.0.0.1:${server.address().port}` } });
}

test('under a prefix, it outlasts an outage, dismisses a forgotten deadlock, and tells when that is deleted', async () => {
  const sidecar = await launch();
  await sidecar.send(script(DEADLOCK));
  await sidecar.wait();
  await sidecar.wait(2 * 3_600_000);
  const [{ id }] = await sidecar.detections();
  const proxy = await proxyTo(sidecar);
  const page = await open(proxy, `#/detections/${id}`, { prefix: 'ops/tangle/' });
  await expect.poll(page.textsOf('.node text, .primary')).toEqual(['a', 'b', 'Dismiss']);

  proxy.isDown = true;
  await page.refresh();
  await expect
    .poll(page.textsOf('[role=alert], h1'))
    .toEqual([expect.stringContaining('not answering'), 'Deadlock']);
  proxy.isDown = false;
  await page.refresh();
  await expect.poll(page.textsOf('[role=alert]')).toEqual([]);

  await page.role('button', 'Dismiss').click();
  await page.role('dialog').getByRole('button', { name: 'Dismiss' }).click();
  await expect.poll(sidecar.detections).toMatchObject([{ resolution: 'dismissed' }]);
  await page.role('region', 'What to do').getByText('An operator dismissed it.').waitFor();

  const later = await sidecar.restart({
    downtime: 400 * 86_400_000,
    admin: { endpoint: sidecar.addresses.admin },
  });
  await expect.poll(() => later.wait(60_000).then(later.detections)).toEqual([]);
  await page.refresh();
  await expect.poll(page.textsOf('h1')).toEqual(['This detection is not here']);
});
