import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction, Socket } from 'node:net';
import WebSocket from 'ws';
import type { Answer, Request } from './protocol.ts';
import type { Tls } from './tls.ts';

const RESOLVE_EVERY_MS = 5000;
const RETRY_MS = { first: 100, most: 2000 };
const HANDSHAKE_MS = 5000;
/** The sidecar pings at least every 10 s. */
const SILENCE_MS = 45_000;

export interface StreamOptions {
  url: URL;
  headers: Record<string, string>;
  tls: Tls | undefined;
  answer(request: Request): Promise<Answer>;
  /** A stream is open that was not at first, or not all along. */
  onReconnect(): void;
  /** With no error, a stream has opened. */
  onResult(error: Error | undefined): void;
}

/** The stream from one sidecar. It comes back by itself, and never keeps the process alive. */
class Stream {
  isOpen = false;
  private socket: WebSocket | undefined;
  private timer: NodeJS.Timeout | undefined;
  private failures = 0;
  /** The sidecar that it reaches may have missed events. */
  private isLate: boolean;
  private isClosed = false;
  private readonly options: StreamOptions;
  private readonly address: LookupAddress | undefined;

  constructor(
    options: StreamOptions,
    { address, isLate = false }: { address?: LookupAddress; isLate?: boolean } = {},
  ) {
    this.isLate = isLate;
    this.options = options;
    this.address = address;
    this.connect();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.socket?.terminate();
  }

  private connect(): void {
    const { address } = this;
    const { url, headers, tls, answer, onReconnect, onResult } = this.options;
    // The name stays in the URL, for TLS to check.
    const pinned: LookupFunction = (_name, _options, found) => found(null, [address as LookupAddress]);
    const socket = new WebSocket(url, {
      ...tls,
      headers,
      handshakeTimeout: HANDSHAKE_MS,
      ...(address && { lookup: pinned, autoSelectFamily: true }),
      finishRequest: (request) => request.once('socket', (connection: Socket) => connection.unref()).end(),
    });
    this.socket = socket;
    socket.on('open', () => {
      this.isOpen = true;
      this.timer = setTimeout(() => socket.terminate(), SILENCE_MS).unref();
      onResult(undefined);
      if (this.isLate) onReconnect();
      this.failures = 0;
    });
    socket.on('ping', () => this.timer?.refresh());
    socket.on('message', (data) => {
      const respond = async (): Promise<void> => {
        const request: Request = JSON.parse(String(data));
        socket.send(JSON.stringify({ id: request.id, ...(await answer(request)) }));
      };
      respond().catch(onResult);
    });
    socket.on('error', (error) => this.isClosed || onResult(error));
    socket.on('close', () => this.retry());
  }

  private retry(): void {
    this.isOpen = false;
    this.isLate = true;
    clearTimeout(this.timer);
    if (this.isClosed) return;
    const delay = Math.min(RETRY_MS.first * 2 ** this.failures++, RETRY_MS.most);
    this.timer = setTimeout(() => this.connect(), delay * (0.5 + Math.random() / 2)).unref();
  }
}

/** Returns a function that closes it. */
export function streamFromOne(options: StreamOptions): () => void {
  const stream = new Stream(options);
  return () => stream.close();
}

/** Holds a stream from each address that the URL's name resolves to, as those change. */
export function streamFromAll(options: StreamOptions): () => void {
  const streams = new Map<string, Stream>();
  let isClosed = false;
  const onResult = (error: Error | undefined): void => {
    if (!error || !streams.values().some(({ isOpen }) => isOpen)) options.onResult(error);
  };
  async function refresh(isLate: boolean): Promise<void> {
    const found = await lookup(options.url.hostname.replace(/^\[|\]$/g, ''), { all: true });
    if (isClosed) return;
    for (const [address, stream] of streams) {
      // A replica that is draining leaves the name while it still has our workflows.
      if (stream.isOpen || found.some((each) => each.address === address)) continue;
      stream.close();
      streams.delete(address);
    }
    for (const each of found) {
      if (streams.has(each.address)) continue;
      streams.set(each.address, new Stream({ ...options, onResult }, { address: each, isLate }));
    }
  }
  const timer = setInterval(() => refresh(true).catch(onResult), RESOLVE_EVERY_MS).unref();
  refresh(false).catch(onResult);
  return () => {
    isClosed = true;
    clearInterval(timer);
    for (const stream of streams.values()) stream.close();
  };
}
