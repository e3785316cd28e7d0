import { randomUUID } from 'node:crypto';
import type { WebSocket } from '@fastify/websocket';
import { parseJson } from '../dialects/content/json.ts';
import type { Clock } from '../support/clock.ts';
import { type Answer, acknowledgement, type Request } from './protocol.ts';

const MAX_PENDING = 50_000;
/** With this much unread among all clients, those that are behind are cut off. Each gets what is still wanted when it comes back. */
const MAX_UNREAD_BYTES = 16 * 2 ** 20;
/** A stream that has answered no ping for this long is dead. */
const SILENCE_MS = 60_000;

interface Pending {
  text: string;
  isSent: boolean;
  isWithdrawn: boolean;
  settle(answer: Answer): void;
}

interface Peer {
  /** With when each was last heard from. A client that has reconnected has two for a while. */
  streams: Map<WebSocket, number>;
  pending: Map<string, Pending>;
}

export interface RequestOptions {
  timeoutMs: number;
  /** Once it aborts, the request is not sent again. An answer to what has been sent is still awaited. */
  signal?: AbortSignal;
}

/** The streams that clients hold open, and the requests that they have yet to acknowledge. */
export class Channel {
  streamCount = 0;
  overflows = 0;
  isClosed = false;
  private pendingCount = 0;
  private unreadBytes = 0;
  private readonly peers = new Map<string, Peer>();
  private readonly clock: Clock;
  private readonly onAlive: (client: string) => void;

  constructor(clock: Clock, onAlive: Channel['onAlive']) {
    this.clock = clock;
    this.onAlive = onAlive;
  }

  attach(client: string, stream: WebSocket): void {
    const peer = this.peerOf(client);
    const noteAlive = (): void => {
      peer.streams.set(stream, this.clock.now());
      this.onAlive(client);
    };
    this.streamCount++;
    noteAlive();
    stream.on('pong', noteAlive);
    stream.on('message', (data: Buffer) => {
      const { data: answer } = acknowledgement.safeParse(parseJson(data.toString()));
      if (answer) peer.pending.get(answer.id)?.settle(answer);
    });
    stream.on('close', () => {
      this.streamCount--;
      peer.streams.delete(stream);
      this.tidy(client, peer);
      this.resend(peer);
    });
    this.resend(peer);
  }

  isConnected(client: string): boolean {
    return (this.peers.get(client)?.streams.size ?? 0) > 0;
  }

  /** Sends it under one id, and again after each reconnect, until it is acknowledged or its time is up. */
  request(client: string, request: Request, { timeoutMs, signal }: RequestOptions): Promise<Answer> {
    if (signal?.aborted) return Promise.resolve({ outcome: 'withdrawn' });
    if (this.isClosed) return Promise.resolve({ outcome: 'not_connected' });
    if (this.pendingCount === MAX_PENDING) {
      this.overflows++;
      return Promise.resolve({ outcome: 'overflowed' });
    }
    const id = randomUUID();
    const peer = this.peerOf(client);
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const withdraw = (): void => {
      pending.isWithdrawn = true;
      if (!pending.isSent) pending.settle({ outcome: 'withdrawn' });
    };
    const stopTimer = this.clock.after(timeoutMs, () => giveUp(pending));
    const pending: Pending = {
      text: JSON.stringify({ id, ...request }),
      isSent: false,
      isWithdrawn: false,
      settle: (answer) => {
        stopTimer();
        signal?.removeEventListener('abort', withdraw);
        peer.pending.delete(id);
        this.pendingCount--;
        this.tidy(client, peer);
        resolve(answer);
      },
    };
    signal?.addEventListener('abort', withdraw);
    peer.pending.set(id, pending);
    this.pendingCount++;
    this.send(peer, pending);
    return promise;
  }

  /** Call at intervals. The answers show that each client's process is alive. */
  ping(): void {
    for (const { streams } of this.peers.values()) {
      for (const [stream, heardAt] of streams) {
        if (this.clock.now() - heardAt > SILENCE_MS) stream.terminate();
        else stream.ping();
      }
    }
  }

  close(): void {
    this.isClosed = true;
    for (const { pending } of this.peers.values()) pending.forEach(giveUp);
    this.disconnectAll();
  }

  /** Clients come back by themselves, if they are still let in. */
  disconnectAll(): void {
    // A closing handshake would let a frozen client hold us up.
    for (const { streams } of this.peers.values()) for (const stream of streams.keys()) stream.terminate();
  }

  private resend(peer: Peer): void {
    for (const pending of peer.pending.values()) if (!pending.isWithdrawn) this.send(peer, pending);
  }

  private send({ streams }: Peer, pending: Pending): void {
    const newest = [...streams.keys()].at(-1);
    if (newest === undefined) return;
    pending.isSent = true;
    if (this.unreadBytes > MAX_UNREAD_BYTES && newest.bufferedAmount > 0) {
      newest.terminate();
      return;
    }
    const before = newest.bufferedAmount;
    let waiting = 0;
    newest.send(pending.text, () => {
      this.unreadBytes -= waiting;
    });
    // Only what the system would not take at once is ours to hold.
    waiting = newest.bufferedAmount - before;
    this.unreadBytes += waiting;
  }

  private peerOf(client: string): Peer {
    const peer = this.peers.get(client) ?? { streams: new Map(), pending: new Map() };
    this.peers.set(client, peer);
    return peer;
  }

  private tidy(client: string, { streams, pending }: Peer): void {
    if (streams.size + pending.size === 0) this.peers.delete(client);
  }
}

const giveUp = ({ isSent, settle }: Pending): void =>
  settle({ outcome: isSent ? 'timed_out' : 'not_connected' });
