import type { Logger } from 'pino';
import type { Clock } from '../support/clock.ts';

/** What a sidecar is given of the process that it runs in. */
export interface Surroundings {
  clock: Clock;
  log: Logger;
  residentBytes(): number;
  /** The delay before a failed delivery is first retried. It doubles each time. */
  firstRetryMs: number;
}
