import { expect, test } from 'vitest';
import { httpPeer } from '../support/peers.ts';
import { fileWith, node } from '../support/processes.ts';
import { launch, ON_FREE_PORTS } from '../support/sidecar.ts';

const example = ({ http }, ...args) =>
  node('examples/langgraph/review-loop.ts', ['--thinking-ms', '5', ...args], {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://${http}`,
    OTEL_BSP_SCHEDULE_DELAY: '50',
  });

test('the looping graph is reported while it is still running', async () => {
  const hook = await httpPeer();
  const config = {
    ...ON_FREE_PORTS,
    detectors: { grace: '200ms' },
    resolvers: [{ type: 'escalate', url: hook.url }],
  };
  const sidecar = node('dist/cli/main.js', ['serve', '--config', fileWith(JSON.stringify(config))]);
  const graph = example(JSON.parse(await sidecar.nextLine()), '--max-steps', '1000000');
  const [call] = await hook.received(1);
  expect(graph.child.exitCode).toBeNull();
  expect(JSON.parse(call.body).data).toMatchObject({
    type: 'livelock',
    status: 'confirmed',
    severity: 'warning',
    agents: ['writer', 'reviewer'],
    service: 'release-notes',
  });
});

test('the same graph with a draft that improves raises nothing above info', async () => {
  const sidecar = await launch();
  expect((await example(sidecar.addresses, '--improving').finished).stdout).toMatch(/reviewer: Approved.\n$/);
  await sidecar.wait();
  expect(await sidecar.detections()).toMatchObject([
    { type: 'coordination_deadlock', severity: 'info', status: 'resolved' },
  ]);
});
