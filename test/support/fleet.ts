// Several sidecars, and what they say together.
import { senderTo, TOKEN } from './collector.ts';
import { clientOf, launch } from './sidecar.ts';

export const AUTH = { auth: { token: TOKEN } };

/** A sidecar's client for when it has the token. */
export function withToken(addresses) {
  const { admin, metric } = clientOf(addresses);
  const headers = { authorization: `Bearer ${TOKEN}` };
  const get = async (path) => (await admin(path, { headers })).json();
  const detections = async (query = 'status=all') => (await get(`/v1/detections?limit=1000&${query}`)).items;
  return { ...senderTo(addresses), metric, get, detections };
}

/** One whose time passes only in `wait`. */
export async function launchReplica({ detectors, ...config } = {}) {
  const { addresses, wait, close } = await launch({
    ...AUTH,
    detectors: { workers: 1, ...detectors },
    ...config,
  });
  return { ...withToken(addresses), wait, close };
}

export const launchReplicas = (count, config) =>
  Promise.all(Array.from({ length: count }, () => launchReplica(config)));

export const detectionsOf = async (replicas, query) =>
  (await Promise.all(replicas.map(({ detections }) => detections(query)))).flat();

/** Their detections, less what differs from one sidecar to the next. */
export async function verdictsOf(replicas) {
  return (await detectionsOf(replicas))
    .map(({ workflow_id, signature, severity, certainty, status, resolution }) =>
      [workflow_id, signature, severity, certainty, status, resolution].join(' ').trim(),
    )
    .sort();
}

/** For long enough that whatever is silent is a stall, and too briefly for a workflow to be forgotten. */
export async function waitForStalls(replicas) {
  for (const ms of [60_000, 11 * 60_000, 60_000]) await Promise.all(replicas.map(({ wait }) => wait(ms)));
}
