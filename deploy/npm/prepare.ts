// Builds the package wherever npm prepares it: in a checkout, for "npm pack", and in its clone of a git URL.
import { execSync } from 'node:child_process';
import { lstatSync, rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { npm_config_global, npm_config_global_prefix, npm_package_name, _PACOTE_NO_PREPARE_ } = process.env;
const npm = (command: string) => execSync(`npm ${command}`, { stdio: 'inherit' });

/**
 * For "npm install -g GIT_URL", npm means to install the clone's dependencies, but passes -g on. So the clone
 * has no compiler, and the global package becomes a link to a folder that is about to be deleted.
 * https://github.com/npm/cli/issues/8440
 */
function buildGlobalClone(prefix: string, name: string): void {
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  const isLinked = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  // First, since the npm that the user started is still unpacking through it.
  if (isLinked) unlinkSync(installed);
  npm('ci --no-global --include=dev --ignore-scripts');
  npm('run build --no-global');
  if (!isLinked) return;
  // What that npm has unpacked there since is only a part, and installing over it can fail.
  rmSync(installed, { recursive: true, force: true, maxRetries: 10 });
  npm('install --install-links --ignore-scripts .');
}

if (npm_config_global === 'true' && _PACOTE_NO_PREPARE_ && npm_config_global_prefix && npm_package_name) {
  buildGlobalClone(npm_config_global_prefix, npm_package_name);
} else npm('run build --no-global');
