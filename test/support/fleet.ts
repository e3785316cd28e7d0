// Several sidecars, and what they say together.
import { ownerOf, senderTo, TOKEN } from './collector.ts';
import { newId } from './otlp.ts';
import { clientOf, launch, listeningOn } from './sidecar.ts';

export const AUTH = { auth: { token: TOKEN } };

/** A sidecar's client for when it has the token. */
export function withToken(addresses) {
  const { admin, metric } = clientOf(addresses);
  const headers = { authorization: `Bearer ${TOKEN}` };
  const get = async (path) => (await admin(path, { headers })).json();
  const query = async (filter) => (await get(`/v1/detections?limit=1000&${filter}`)).items;
  return { ...senderTo(addresses), metric, get, query, detections: () => query('status=all') };
}

/** One whose time passes only in `wait`. */
export async function launchReplica({ detectors, ...config } = {}) {
  return replicaOf(await launch({ ...AUTH, detectors: { workers: 1, ...detectors }, ...config }));
}

function replicaOf({ addresses, wait, restart }) {
  return { ...withToken(addresses), wait, restart: async (options) => replicaOf(await restart(options)) };
}

export const launchReplicas = (count, config) =>
  Promise.all(Array.from({ length: count }, () => launchReplica(config)));

/** Like pods, they take OTLP/HTTP on one port: at 127.0.0.1, 127.0.0.2 and so on. */
export async function launchOnOnePort(count, configOf) {
  const replicas = [];
  let port = '0';
  for (let place = 0; place < count; place++) {
    replicas.push(
      await launchReplica({ ...configOf(place), ...listeningOn(`127.0.0.${place + 1}:${port}`) }),
    );
    port = replicas[0].addresses.http.split(':')[1];
  }
  return { replicas, port };
}

/** A new trace id that goes to this one of three replicas. */
export function traceOwnedBy(place) {
  const trace = newId(16);
  return ownerOf(trace, 3) === place ? trace : traceOwnedBy(place);
}

export const detectionsOf = async (replicas, filter = 'status=all') =>
  (await Promise.all(replicas.map(({ query }) => query(filter)))).flat();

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
