import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { Channel } from '../../src/channel/channel.ts';
import { parseConfig } from '../../src/config/load.ts';
import { Rejections } from '../../src/detections/rejections.ts';
import { Metrics } from '../../src/export/metrics.ts';
import { Intake } from '../../src/receiver/intake.ts';
import { startListeners } from '../../src/sidecar/listeners.ts';
import { manualClock } from './clock.ts';
import { clientOf, ON_FREE_PORTS } from './sidecar.ts';

export const KiB = 2 ** 10;
export const MiB = 2 ** 20;

/** The three listeners with limits of a test's choosing, before detectors that answer when it says so. */
export async function listenersWith({ config, allowance, limits } = {}) {
  const clock = manualClock();
  const metrics = new Metrics();
  const log = pino({ level: 'silent' });
  const detectors = { held: undefined, submitted: 0, backlogs: 0 };
  async function submit() {
    detectors.submitted++;
    await detectors.held?.promise;
    return { kind: 'applied', spans: 0, rejections: new Map() };
  }
  const pool = {
    submitRequest: submit,
    submitEvents: submit,
    validate() {},
    refuseUnread() {},
    noteBacklog: () => detectors.backlogs++,
  };
  const room = { maxRequestBytes: 4 * MiB, sharedBytes: MiB, makeRoom: () => true, ...allowance };
  const channel = new Channel(clock, () => {});
  const rejections = new Rejections({ wall: Date.now }, log);
  const listeners = await startListeners({
    ...{ pool, channel, metrics, clock, log },
    config: parseConfig(JSON.stringify({ ...ON_FREE_PORTS, ...config })),
    rejections,
    intake: new Intake({ pool, allowance: room, metrics, rejections, log }),
    allowance: room,
    listenerLimits: limits,
    isReady: () => true,
  });
  const release = () => detectors.held?.resolve();
  let closing: Promise<void> | undefined;
  const close = () => {
    channel.close();
    closing ??= listeners.close();
    return closing;
  };
  onTestFinished(() => {
    release();
    return close();
  });
  return {
    ...clientOf(listeners.addresses),
    ...{ clock, channel, detectors, release, close },
    hold: () => {
      detectors.held = Promise.withResolvers();
    },
    turnedAway: async (reason) =>
      (await metrics.turnedAway.get()).values.find(({ labels }) => labels.reason === reason).value,
  };
}
