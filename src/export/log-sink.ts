import type { Logger } from 'pino';
import type { Sink } from '../detections/ledger.ts';

const LEVELS = { info: 'info', warning: 'warn', critical: 'error' } as const;

/** A line waits for the end of the turn, by when its detection is stored and its id will last. */
export function createLogSink(log: Logger): Sink {
  return {
    confirmed({ evidence: _, loop: _loop, ...detection }) {
      queueMicrotask(() => log[LEVELS[detection.severity]]({ detection }, 'detection confirmed'));
    },
    resolved({ id, type, workflow_id, resolution }) {
      queueMicrotask(() =>
        log.info({ detection: { id, type, workflow_id, resolution } }, 'detection resolved'),
      );
    },
  };
}
