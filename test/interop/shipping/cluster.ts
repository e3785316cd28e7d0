// A control plane on loopback, with no nodes: pods are made and judged, and never run.
import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { certificatesIn } from '../../support/certificates.ts';
import { freeAddress } from '../../support/peers.ts';
import { run, tool } from './commands.ts';

const START_MS = 120_000;
const CONTROLLERS = ['statefulset', 'deployment', 'replicaset', 'serviceaccount'];

const kubeconfigOf = (server, authority, token) => ({
  clusters: [{ name: 'test', cluster: { server, 'certificate-authority': authority } }],
  users: [{ name: 'test', user: { token } }],
  contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
  'current-context': 'test',
});

/** Call `stop` even if `start` fails. */
export function clusterIn(directory) {
  const servers = [];
  const kubeconfig = join(directory, 'kubeconfig');
  const saved = (name, text) => {
    writeFileSync(join(directory, name), text, { mode: 0o600 });
    return join(directory, name);
  };
  const kubectl = (args, input) =>
    run(tool('kubectl'), [`--kubeconfig=${kubeconfig}`, `--cache-dir=${directory}`, ...args], { input });

  function serve(name, flags) {
    const log = openSync(join(directory, 'log'), 'a');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const child = spawn(tool(name), args, { stdio: ['ignore', log, log] });
    servers.push({ child, closed: once(child, 'close') });
  }

  async function startEtcd() {
    const [client, peer] = [`http://${await freeAddress()}`, `http://${await freeAddress()}`];
    serve('etcd', {
      'data-dir': join(directory, 'etcd'),
      'listen-client-urls': client,
      'advertise-client-urls': client,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
    return client;
  }

  async function start() {
    const [{ ca_file, server }, address, token] = [
      await certificatesIn(directory),
      await freeAddress(),
      randomUUID(),
    ];
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const signingKey = saved('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }));
    saved('kubeconfig', JSON.stringify(kubeconfigOf(`https://${address}`, ca_file, token)));
    serve('kube-apiserver', {
      'etcd-servers': await startEtcd(),
      'bind-address': '127.0.0.1',
      'secure-port': address.split(':')[1],
      // It may advertise loopback only if it keeps no Endpoints for itself.
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': server.files.cert_file,
      'tls-private-key-file': server.files.key_file,
      'token-auth-file': saved('tokens.csv', `${token},test,test,system:masters`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': `https://${address}`,
      'service-account-key-file': signingKey,
      'service-account-signing-key-file': signingKey,
      'service-cluster-ip-range': '10.96.0.0/24',
    });
    await vi
      .waitFor(() => kubectl(['get', '--raw=/readyz']), { timeout: START_MS, interval: 500 })
      .catch((cause) => {
        throw new Error(readFileSync(join(directory, 'log'), 'utf8').slice(-4000), { cause });
      });
    serve('kube-controller-manager', {
      kubeconfig,
      controllers: CONTROLLERS,
      'secure-port': 0,
      'leader-elect': false,
    });
  }

  async function stop() {
    for (const { child } of servers) child.kill('SIGKILL');
    await Promise.all(servers.map(({ closed }) => closed));
  }

  return { kubeconfig, kubectl, start, stop };
}
