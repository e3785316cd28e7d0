import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { DEADLOCK, script } from '../support/otlp.ts';
import { freeAddress, httpPeer } from '../support/peers.ts';
import { fileWith, start } from '../support/processes.ts';
import { launch } from '../support/sidecar.ts';

test('with no client connected, a real Alertmanager shows the alert and later resolves it', async () => {
  const [address, pager] = await Promise.all([freeAddress(), httpPeer()]);
  const config = fileWith(
    JSON.stringify({
      route: { receiver: 'pager', group_wait: '0s', group_interval: '1s' },
      receivers: [{ name: 'pager', webhook_configs: [{ url: pager.url }] }],
    }),
  );
  start('prometheus-alertmanager', [
    `--config.file=${config}`,
    `--storage.path=${dirname(config)}`,
    `--web.listen-address=${address}`,
    '--cluster.listen-address=',
  ]);
  const url = `http://${address}/api/v2/alerts`;
  const alerts = async () => (await fetch(url)).json();
  await expect.poll(alerts).toEqual([]);

  const sidecar = await launch({
    resolvers: [
      { type: 'cancel_youngest' },
      { type: 'escalate', format: 'alertmanager', url: `http://${address}` },
    ],
  });
  await sidecar.send(script(DEADLOCK), { 'service.name': 'newsroom' });
  await sidecar.wait();
  await pager.received(1);
  expect(await alerts()).toMatchObject([
    {
      labels: {
        alertname: 'TangleDetection',
        type: 'deadlock',
        severity: 'critical',
        service: 'newsroom',
        workflow_id: 'w',
      },
      annotations: { summary: 'a is waiting for b, which is waiting for a.' },
      status: { state: 'active' },
    },
  ]);

  await sidecar.send(script(['a release b @100']));
  expect((await pager.received(2)).map(({ body }) => JSON.parse(body).status)).toEqual([
    'firing',
    'resolved',
  ]);
  expect(await alerts()).toEqual([]);
});
