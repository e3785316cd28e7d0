import { accessOf } from '../admin/access.ts';
import { type AdminOptions, startAdmin } from '../admin/server.ts';
import type { Channel } from '../channel/channel.ts';
import { tokensOf } from '../config/auth.ts';
import type { ListenerConfig } from '../config/listeners.ts';
import type { Config } from '../config/schema.ts';
import { createGuard, type Guard } from '../receiver/auth.ts';
import { BodyBudget } from '../receiver/body-budget.ts';
import { Connections } from '../receiver/connections.ts';
import { startGrpcReceiver } from '../receiver/grpc.ts';
import { startHttpReceiver } from '../receiver/http.ts';
import type { Intake } from '../receiver/intake.ts';
import { type ListenerLimits, type ListenerName, limitsOf, type TurnAway } from '../receiver/limits.ts';
import type { Listener, ListenerOptions } from '../receiver/listener.ts';
import { formatAddress } from '../support/address.ts';
import type { Allowance } from '../support/allowance.ts';
import { StartError } from './start-error.ts';

export interface ListenerParts extends Omit<AdminOptions, 'receivers' | 'isTokenNeeded'> {
  intake: Intake;
  channel: Channel;
  allowance: Allowance;
  /** In place of the usual ones. */
  listenerLimits?: Partial<ListenerLimits>;
}

export interface Listeners {
  /** As host:port. */
  addresses: Record<ListenerName, string>;
  /** Takes up the certificates and tokens of a configuration that has been read anew. It never throws. */
  reload(config: Config): void;
  /** Finishes the requests that they have. */
  close(): Promise<void>;
}

type Open = Map<ListenerName, Listener>;

const KEYS = { grpc: 'receivers.otlp.protocols.grpc', http: 'receivers.otlp.protocols.http', admin: 'admin' };

const configOf = (name: ListenerName, { receivers, admin }: Config): ListenerConfig =>
  name === 'admin' ? admin : receivers.otlp.protocols[name];

/** What is fixed once a listener is open. */
const layoutOf = ({ endpoint, tls }: ListenerConfig): string =>
  `${formatAddress(endpoint)} ${tls !== undefined} ${tls?.ca !== undefined}`;

/** @throws StartError, with none of them left open */
export async function startListeners(parts: ListenerParts): Promise<Listeners> {
  const { config, intake, channel, allowance, clock, metrics } = parts;
  const turnAway: TurnAway = (reason) => metrics.turnedAway.inc({ reason });
  const budget = new BodyBudget(allowance, clock, turnAway);
  const limitsFor = (name: ListenerName): ListenerLimits => ({
    ...limitsOf(name, configOf(name, config), config.limits.memory),
    ...parts.listenerLimits,
  });
  const open: Open = new Map();
  const close = (): Promise<void> => closeAll(open, budget, limitsFor('http').closingMs);

  async function start(
    name: ListenerName,
    run: (own: ListenerOptions) => Promise<Listener>,
  ): Promise<string> {
    const { endpoint, tls } = configOf(name, config);
    const limits = limitsFor(name);
    const connections = new Connections(limits, turnAway);
    try {
      const listener = await run({ endpoint, tls, limits, connections, budget, turnAway });
      open.set(name, listener);
      return formatAddress(listener.address);
    } catch (error) {
      await close();
      const cause = /EADDRINUSE/.test(String(error)) ? 'it is already in use' : (error as Error).message;
      throw new StartError(`cannot listen on ${formatAddress(endpoint)} (${KEYS[name]}.endpoint): ${cause}`);
    }
  }

  let rules = rulesOf(config);
  const guard: Guard = (authorization) => rules.guard(authorization);
  const receivers = {
    grpc: await start('grpc', (own) => startGrpcReceiver({ ...own, guard, intake })),
    http: await start('http', (own) => startHttpReceiver({ ...own, guard, intake, channel })),
  };
  const isTokenNeeded = (): boolean => tokensOf(rules.auth).token !== undefined;
  // The admin port is last: once it answers, all do.
  const admin = await start('admin', (own) =>
    startAdmin({ ...parts, receivers, isTokenNeeded }, own, () => rules.access),
  );
  const addresses = { ...receivers, admin };

  function reload(next: Config): void {
    const stuck = renewCertificates(open, next, parts);
    // A token guards any listener. The lack of one was judged only for listeners that are not the ones running.
    const keepsAuth = stuck.length > 0 && tokensOf(next.auth).token === undefined;
    const auth = keepsAuth ? rules.auth : next.auth;
    const { token } = tokensOf(auth);
    if (token !== undefined && token !== tokensOf(rules.auth).token) channel.disconnectAll();
    rules = rulesOf({
      auth,
      admin: { ...next.admin, endpoint: config.admin.endpoint, tls: config.admin.tls },
    });
    if (stuck.length === 0) return;
    const unchanged = [...stuck.map((name) => KEYS[name]), ...(keepsAuth ? ['auth'] : [])];
    parts.log.warn(
      { unchanged },
      'a new endpoint, or turning TLS or client certificates on or off, needs a restart',
    );
  }
  return { addresses, reload, close };
}

const rulesOf = ({ auth, admin }: Pick<Config, 'auth' | 'admin'>) => ({
  auth,
  guard: createGuard(tokensOf(auth).token),
  access: accessOf({ auth, admin }),
});

/** Returns the listeners that would need a restart, which are left as they are. */
function renewCertificates(open: Open, next: Config, { config, channel }: ListenerParts): ListenerName[] {
  const stuck: ListenerName[] = [];
  for (const [name, listener] of open) {
    const wanted = configOf(name, next);
    if (layoutOf(wanted) !== layoutOf(configOf(name, config))) stuck.push(name);
    else if (wanted.tls && listener.renew(wanted.tls) && name === 'http') channel.disconnectAll();
  }
  return stuck;
}

async function closeAll(open: Open, budget: BodyBudget, closingMs: number): Promise<void> {
  const timer = setInterval(() => budget.cutUnfinished(), closingMs);
  // The admin port outlasts the receivers, so that it can say that we are not ready.
  await Promise.all([open.get('grpc')?.close(), open.get('http')?.close()]);
  await open.get('admin')?.close();
  clearInterval(timer);
}
