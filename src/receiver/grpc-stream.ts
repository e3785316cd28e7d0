// The only file that touches private members of grpc-js.
import type { ServerHttp2Stream } from 'node:http2';
import type { ServerReadableStream } from '@grpc/grpc-js';

export interface RawCall {
  stream: ServerHttp2Stream;
  /** The grpc-encoding header, which grpc-js takes out of the metadata. */
  encoding: string;
}

interface Internals {
  call: { stream: ServerHttp2Stream; incomingEncoding: string };
}

/**
 * Takes the reading of a call away from grpc-js, which still writes its answer. Left to itself, it buffers
 * and decompresses whole messages, and no option or interceptor sees their bytes until then. The stream is
 * paused and unread when a streaming handler starts. With an interceptor, `call` would be a wrapper.
 */
export function takeOver(request: ServerReadableStream<unknown, unknown>): RawCall {
  const { stream, incomingEncoding } = (request as unknown as Internals).call;
  stream.removeAllListeners('data');
  return { stream, encoding: incomingEncoding };
}
