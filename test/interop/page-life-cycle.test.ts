import { expect, test } from 'vitest';
import { useBrowser } from '../support/browser.ts';
import { DEADLOCK, EXCHANGE, rounds, script } from '../support/otlp.ts';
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
