import { join } from 'node:path';
import { inProject, newDirectory } from '../../support/processes.ts';
import { run, tool } from './commands.ts';
import { objectsIn } from './pod.ts';

export const CHART = inProject('helm');

export const FLEET = { replicaCount: 3, collector: { enabled: true } };
export const EVERYTHING = {
  ...FLEET,
  networkPolicy: { enabled: true, egress: [{ ports: [{ port: 53, protocol: 'UDP' }] }] },
  serviceMonitor: { enabled: true, labels: { release: 'prometheus' } },
  prometheusRule: { enabled: true },
  dashboard: { enabled: true },
  imagePullSecrets: [{ name: 'registry' }],
  serviceAccount: { create: true },
  commonLabels: { owner: 'ops' },
  podLabels: { team: 'agents' },
  podAnnotations: { 'example.com/owner': 'agents' },
  nodeSelector: { 'kubernetes.io/os': 'linux' },
  tolerations: [{ key: 'dedicated', operator: 'Exists' }],
  extraEnv: [{ name: 'BACKEND', value: 'http://tempo:4318' }],
  extraVolumes: [{ name: 'hooks', secret: { secretName: 'hooks' } }],
  extraVolumeMounts: [{ name: 'hooks', mountPath: '/run/secrets/hooks' }],
  config: { exporters: { otlp: { endpoint: '${env:BACKEND}', forward: true } } },
};

/** It knows of no cluster but the one that it is given, and of none of the developer's settings. */
export function helm(args, { values, kubeconfig } = {}) {
  const home = newDirectory();
  return run(tool('helm'), [...args, ...(values ? ['--values=-'] : [])], {
    input: values && JSON.stringify(values),
    env: { KUBECONFIG: kubeconfig ?? join(home, 'none'), HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home },
  });
}

export const render = async (values = {}, { chart = CHART, release = 'tangle' } = {}) =>
  objectsIn(await helm(['template', release, chart, '--namespace=agents'], { values }));
