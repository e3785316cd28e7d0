import type { Socket } from 'node:net';
import type { ListenerLimits, TurnAway } from './limits.ts';

interface Connection {
  socket: Socket;
  /** Those that were let in and have no answer yet. */
  requests: number;
  /** Runs from its last answer. */
  timer: NodeJS.Timeout;
}

/** TLS and HTTP/2 wrap a socket in others, which have only its addresses in common with it. */
const keyOf = ({ remoteAddress, remotePort, localAddress }: Socket): string =>
  `${remoteAddress} ${remotePort} ${localAddress}`;

/** One listener's connections, from before their TLS handshake. */
export class Connections {
  /** The one that was used longest ago is first. */
  private readonly open = new Map<string, Connection>();
  private readonly limits: ListenerLimits;
  private readonly turnAway: TurnAway;

  constructor(limits: ListenerLimits, turnAway: TurnAway) {
    this.limits = limits;
    this.turnAway = turnAway;
  }

  /** At the limit an old one goes. If the new one did, idle sockets could keep every probe and exporter out. */
  accept(socket: Socket): void {
    if (socket.remoteAddress === undefined) {
      socket.destroy();
      return;
    }
    const key = keyOf(socket);
    this.drop(key);
    if (this.open.size >= this.limits.connections) {
      const idle = this.open.entries().find(([, { requests }]) => requests === 0);
      this.drop(idle?.[0] ?? (this.open.keys().next().value as string));
      this.turnAway('connections');
    }
    // Each protocol ends idle connections politely. This is for a peer that takes no notice.
    const timer = this.closeWhenIdle(key, this.limits.idleMs + this.limits.openingMs);
    this.open.set(key, { socket, requests: 0, timer });
    socket.once('close', () => this.open.get(key)?.socket === socket && this.forget(key));
  }

  /** Marks a request as under way until the result is called. There is none if its connection is gone. */
  begin(socket: Socket): (() => void) | undefined {
    const key = keyOf(socket);
    const connection = this.open.get(key);
    if (connection === undefined) return undefined;
    if (++connection.requests > this.limits.requestsPerConnection) {
      this.drop(key);
      this.turnAway('connections');
      return undefined;
    }
    this.open.delete(key);
    this.open.set(key, connection);
    return () => {
      connection.requests--;
      connection.timer.refresh();
    };
  }

  /** For one that has become an action stream, which has limits of its own. */
  handOver(socket: Socket): void {
    this.forget(keyOf(socket));
  }

  dropAll(): void {
    for (const key of this.open.keys()) this.drop(key);
  }

  /** From now on, one with nothing to be answered is soon closed. */
  wrapUp(): void {
    for (const [key, connection] of this.open) {
      clearTimeout(connection.timer);
      connection.timer = this.closeWhenIdle(key, this.limits.closingMs);
    }
  }

  private closeWhenIdle(key: string, afterMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      if (this.open.get(key)?.requests !== 0) return;
      this.drop(key);
      this.turnAway('slow');
    }, afterMs).unref();
  }

  private drop(key: string): void {
    this.open.get(key)?.socket.destroy();
    this.forget(key);
  }

  private forget(key: string): void {
    clearTimeout(this.open.get(key)?.timer);
    this.open.delete(key);
  }
}
