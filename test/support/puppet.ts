import { on, once } from 'node:events';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { script } from './otlp.ts';

/** A client whose every answer the test gives. Its events are numbered from 1. */
export async function puppetOf(sidecar, id = 'puppet') {
  let sequence = 0;
  let socket: WebSocket;
  let messages: AsyncIterator<Buffer[]>;
  const puppet = {
    received: [],
    async connect() {
      socket = new WebSocket(`ws://${sidecar.addresses.http}/v1/actions?client=${id}`);
      messages = on(socket, 'message');
      socket.on('message', (data) => puppet.received.push(JSON.parse(data)));
      await once(socket, 'open');
    },
    async disconnect() {
      socket.close();
      await once(socket, 'close');
    },
    /** All that was sent to it so far has arrived. */
    async catchUp() {
      socket.ping();
      await once(socket, 'pong');
    },
    next: async () => JSON.parse((await messages.next()).value[0]),
    answer: ({ id }, outcome = 'done', rest = {}) => socket.send(JSON.stringify({ id, outcome, ...rest })),
    sendRaw: (text) => socket.send(text),
    /** Answers the next request, which must be a check. */
    async vouch(isOpen = true) {
      const check = await puppet.next();
      if (check.type !== 'check') throw new Error(`expected a check, and got ${check.type}`);
      puppet.answer(check, 'done', { open: check.waits.map(() => isOpen) });
      return check;
    },
    emit: (lines, options) =>
      sidecar.send(
        lines.flatMap((line) => script([line], { from: 10 * ++sequence, sequence, ...options })),
        { 'tangle.client.id': id },
      ),
  };
  await puppet.connect();
  onTestFinished(() => socket.terminate());
  return puppet;
}

/** Each attempt of the newest detection, as "resolver outcome: detail". */
export const attemptsOf = (sidecar) => async () =>
  (await sidecar.detections())[0]?.attempts.map(
    ({ resolver, outcome, detail }) => `${resolver} ${outcome}: ${detail}`,
  );
