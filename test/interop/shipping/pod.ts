// Does a kubelet's part for one container of a manifest: its variables, its volumes and its user.
import { chmodSync, chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { newDirectory } from '../../support/processes.ts';
import { runContainer } from './container.ts';

export const objectsIn = (yaml) =>
  parseAllDocuments(yaml)
    .map((document) => document.toJS())
    .filter(Boolean);

export const find = (objects, kind, name) =>
  objects.find((each) => each.kind === kind && (name === undefined || each.metadata.name === name));

export const secretOf = (objects, name, key) => atob(find(objects, 'Secret', name).data[key]);

export function environmentOf(objects, { env = [] }, podName) {
  const resolve = ({ value, valueFrom }) => {
    if (valueFrom?.fieldRef?.fieldPath === 'metadata.name') return podName;
    return value ?? secretOf(objects, valueFrom.secretKeyRef.name, valueFrom.secretKeyRef.key);
  };
  return Object.fromEntries(env.map((variable) => [variable.name, resolve(variable)]));
}

function filesOf(objects, { configMap, secret }) {
  if (configMap) return Object.entries(find(objects, 'ConfigMap', configMap.name).data);
  return secret?.items.map(({ key, path }) => [path, secretOf(objects, secret.secretName, key)]) ?? [];
}

/** Root owns a volume, and a claim can be written only through fsGroup. */
function provision(objects, volume, fsGroup = 0) {
  const directory = newDirectory();
  chownSync(directory, 0, fsGroup);
  chmodSync(directory, volume.emptyDir ? 0o777 : volume.configMap || volume.secret ? 0o755 : 0o2770);
  for (const [name, text] of filesOf(objects, volume)) {
    writeFileSync(join(directory, name), text, { mode: volume.secret?.defaultMode ?? 0o644 });
    chownSync(join(directory, name), 0, fsGroup);
  }
  return directory;
}

export function runInPod(image, objects, { spec, metadata }, container) {
  const pod = spec.template.spec;
  const { runAsUser, runAsGroup, fsGroup } = { ...pod.securityContext, ...container.securityContext };
  const volumes = [...pod.volumes, ...(spec.volumeClaimTemplates ?? []).map((claim) => claim.metadata)];
  const mounts = container.volumeMounts.map(({ name, mountPath }) => [
    mountPath,
    provision(
      objects,
      volumes.find((volume) => volume.name === name),
      fsGroup,
    ),
  ]);
  return runContainer(image, {
    args: container.args,
    env: environmentOf(objects, container, `${metadata.name}-0`),
    mounts: Object.fromEntries(mounts),
    user: `${runAsUser}:${runAsGroup}`,
    group: fsGroup,
  });
}
