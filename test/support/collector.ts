// The real Collector that test/interop/set-up builds, run on the files in deploy/collector.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { protobufRequest } from './otlp.ts';
import { freeAddress } from './peers.ts';
import { fileWith, inProject, start } from './processes.ts';
import { clientOf, PROTOBUF } from './sidecar.ts';

export const TOKEN = 'a-token-for-senders';
const QUIET = {
  service: { telemetry: { metrics: { level: 'none' }, logs: { output_paths: ['stdout'] } } },
};
const HEX_DIGITS = [...'0123456789abcdef'];

export const deployed = (name) => inProject(`deploy/collector/${name}.yaml`);

/** Each of `configs` is a path or an object, and goes on top of those before it. */
export async function startCollector(configs, env = {}) {
  const [grpc, http, health] = [await freeAddress(), await freeAddress(), await freeAddress()];
  const files = [...configs, QUIET].map((each) =>
    typeof each === 'string' ? each : fileWith(JSON.stringify(each)),
  );
  const { child, nextLine, finished } = start(
    inProject('build/collector'),
    files.flatMap((file) => ['--config', file]),
    { COLLECTOR_GRPC: grpc, COLLECTOR_HTTP: http, COLLECTOR_HEALTH: health, TANGLE_TOKEN: TOKEN, ...env },
  );
  for (let line = ''; !line?.includes('Everything is ready'); line = await nextLine()) {
    if (line === undefined) throw new Error((await finished).stderr);
  }
  const stop = () => {
    child.kill();
    return finished;
  };
  return { ...senderTo({ grpc, http, health }), stop };
}

/** Sends with the token, and throws if it is refused. */
export function senderTo(addresses) {
  async function deliver({ signal, body }) {
    const headers = { ...PROTOBUF, authorization: `Bearer ${TOKEN}` };
    const response = await clientOf(addresses).post(`/v1/${signal}`, body, headers);
    const answer = await response.text();
    if (!response.ok) throw new Error(`${response.status}: ${answer}`);
  }
  const send = (spans, resource) => deliver({ signal: 'traces', body: protobufRequest(spans, resource) });
  return { addresses, deliver, send };
}

/** The place of the replica to which `startTier` sends this routing key. */
export const ownerOf = (key, replicas) => HEX_DIGITS.indexOf(hash('sha256', key)[0]) % replicas;

/**
 * The routing tier as deployed, but for the load-balancing exporter, which is not in our build. In its place
 * each replica has a filter on a hash of the same attribute, and an OTLP exporter with the same settings.
 * @param isSynchronous answer a sender only once the replicas have applied its request
 */
export function startTier(replicas, { byWorkflow = false, isSynchronous = false } = {}) {
  const config = parse(readFileSync(deployed('route-by-trace'), 'utf8'));
  const { load_balancing: balancer, ...exporters } = config.exporters;
  const { processors, service } = config;
  const [key] = balancer.routing_attributes;
  const { otlp } = balancer.protocol;
  otlp.sending_queue.wait_for_result = isSynchronous;
  const balanced = Object.keys(service.pipelines).filter(
    (signal) => service.pipelines[signal].exporters[0] === 'load_balancing',
  );
  for (const signal of balanced) service.pipelines[signal].exporters = ['forward'];
  for (const [at, { addresses }] of replicas.entries()) {
    const digits = HEX_DIGITS.filter((_, value) => value % replicas.length === at).join('');
    const isForeign = (item) => [`not IsMatch(SHA256(${item}.attributes["${key}"]), "^[${digits}]")`];
    processors[`filter/${at}`] = { trace_conditions: isForeign('span'), log_conditions: isForeign('log') };
    exporters[`otlp_grpc/${at}`] = { ...otlp, endpoint: addresses.grpc };
    const pipeline = { receivers: ['forward'], processors: [`filter/${at}`], exporters: [`otlp_grpc/${at}`] };
    for (const signal of balanced) service.pipelines[`${signal}/${at}`] = pipeline;
  }
  const standIn = { ...config, exporters, connectors: { forward: {} } };
  return startCollector([standIn, ...(byWorkflow ? [deployed('route-by-workflow')] : [])], {
    TANGLE_REPLICAS: JSON.stringify(replicas.map(({ addresses }) => addresses.grpc)),
    TANGLE_SERVICE: replicas[0].addresses.grpc,
  });
}
