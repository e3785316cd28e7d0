import type { Config } from '../config/schema.ts';
import { DetectionStore } from '../detections/store.ts';
import type { MemoryPlan } from '../memory/plan.ts';
import { DetectorTime } from '../pool/detector-time.ts';
import { CallTable } from '../storage/calls.ts';
import { openDatabase } from '../storage/database.ts';
import { History } from '../storage/history.ts';
import { Journal } from '../storage/journal.ts';
import { Retention } from '../storage/retention.ts';
import { RunTable } from '../storage/runs.ts';
import { Storage } from '../storage/storage.ts';
import type { Surroundings } from './surroundings.ts';

const UPKEEP_MS = 250;
/** Of `storage.max_size`. */
const SHARES = { generation: 1 / 16, outbox: 1 / 4 };
/** A start reads two generations, which should take no more than a few seconds. */
const MAX_GENERATION_BYTES = 32 * 2 ** 20;

/** All that outlasts the process. */
export interface Archive {
  storage: Storage;
  journal: Journal;
  time: DetectorTime;
  store: DetectionStore;
  runs: RunTable;
  calls: CallTable;
  retention: Retention;
  close(): void;
}

/** @throws StartError */
export function openArchive(config: Config, { shares }: MemoryPlan, { clock, log }: Surroundings): Archive {
  const { directory, max_size } = config.storage;
  const storage = new Storage(openDatabase(directory), {
    onFailure(problem) {
      log.error(
        { directory, problem },
        'storage cannot be written to, so spans are refused until it can; is the disk full?',
      );
      // The silence that follows is our own doing.
      time.stop();
    },
    onRecovery() {
      log.info({ directory }, 'storage works again');
      time.start();
    },
  });
  const journal = new Journal(storage, Math.min(max_size * SHARES.generation, MAX_GENERATION_BYTES));
  const time = new DetectorTime(clock, config.detectors.grace, journal.lastStamp);
  const history = new History(storage, clock);
  const retention = new Retention(config.storage, storage, history, clock);
  const stopUpkeep = clock.every(UPKEEP_MS, () => {
    storage.commit();
    return retention.run();
  });
  return {
    storage,
    journal,
    time,
    retention,
    store: new DetectionStore(storage, history, shares.suspicions),
    runs: new RunTable(storage),
    calls: new CallTable(storage, max_size * SHARES.outbox, clock),
    close() {
      stopUpkeep();
      storage.close();
    },
  };
}
