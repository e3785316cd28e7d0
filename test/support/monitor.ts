import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { TangleCancelledError, TangleMonitor } from '../../clients/typescript/src/index.ts';
import '../../examples/langgraph/no-langsmith.ts';

export const never = () => new Promise(() => {});

/** A real client. `errors` has what it has reported. */
export function monitorOf({ addresses }, options = {}) {
  const errors = [];
  const monitor = new TangleMonitor({
    endpoint: `http://${addresses.http}`,
    onError: (error) => errors.push(error),
    ...options,
  });
  onTestFinished(() => monitor.close());
  return Object.assign(monitor, { errors });
}

export async function cancellationOf(work) {
  const error = await work.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(TangleCancelledError);
  return error;
}

/** Stands in for a Collector that acknowledges spans and, while `isHolding`, keeps them until `flush`. */
export async function slowRoad({ post }) {
  const held = [];
  const road = {
    isHolding: false,
    held,
    flush: async () => {
      for (const body of held.splice(0)) await post('/v1/traces', body);
    },
  };
  const server = createServer(async (request, response) => {
    held.push(await buffer(request));
    if (!road.isHolding) await road.flush();
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(road, { addresses: { http: `127.0.0.1:${server.address().port}` } });
}
