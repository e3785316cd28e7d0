import type { Logger } from 'pino';
import type { Sink } from '../detections/ledger.ts';

const LEVELS = { info: 'info', warning: 'warn', critical: 'error' } as const;

export function createLogSink(log: Logger): Sink {
  return {
    confirmed({ evidence: _, ...detection }) {
      log[LEVELS[detection.severity]]({ detection }, 'detection confirmed');
    },
    resolved({ id, type, workflow_id, resolution }) {
      log.info({ detection: { id, type, workflow_id, resolution } }, 'detection resolved');
    },
  };
}
