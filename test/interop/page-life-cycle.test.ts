import { expect, test } from 'vitest';
import { useBrowser } from '../support/browser.ts';
import { DEADLOCK, EXCHANGE, rounds, script } from '../support/otlp.ts';
import { GRACE } from '../support/pipeline.ts';
import { launch } from '../support/sidecar.ts';

const open = useBrowser();

test("a running loop's laps are given as a lower bound, and an ended one's exactly", async () => {
  const sidecar = await launch();
  await sidecar.send(script(rounds(4, EXCHANGE)));
  await sidecar.wait();
  await sidecar.send(script(rounds(16, EXCHANGE), { from: 1000 }));
  const [{ id }] = await sidecar.detections();
  const page = await open(sidecar, `#/detections/${id}`);
  await page.getByText('This block ran at least 4 times').waitFor();
  await page.getByText('At least 4', { exact: true }).waitFor();

  await sidecar.send(script(['writer complete', 'reviewer complete'], { from: 2000 }));
  await sidecar.wait();
  await page.refresh();
  await page.getByText('This block ran 20 times').waitFor();
});

test('after a restart, a finding is shown as suspected for as long as it waits', async () => {
  const sidecar = await (await launch()).restart();
  await sidecar.send(script([...DEADLOCK, 'x handoff y', 'y handoff x']));
  await sidecar.wait();
  const page = await open(sidecar);
  await expect
    .poll(page.textsOf('h1, .notice strong'))
    .toEqual(['Something may be stuck', '1 finding is suspected, and awaiting confirmation.']);
  await sidecar.wait(3 * GRACE);
  await page.refresh();
  await expect.poll(page.textsOf('h1, .notice strong')).toEqual(['1 failure needs attention']);
});
