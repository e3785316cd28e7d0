import { NEVER } from '../../detect/roster.ts';
import type { WorkflowRecord } from '../record.ts';
import { Extent, PageWriter } from './page.ts';

/** How much one message may copy, so that requests get their turn. */
const MAX_CARRIED = { records: 20_000, pages: 16 };

/**
 * Writes a shard's part of the journal. Each generation of the journal stands alone once all that is
 * still alive has been carried into it, and the older ones can then be deleted.
 */
export class Scribe {
  readonly writer = new PageWriter();
  generation = 0;
  /** How far each kind of carry has come. A shutdown's may begin while the other is under way. */
  private readonly carrying = new Map<boolean, Iterator<WorkflowRecord>>();

  /** Call whenever a workflow may have changed, and before it sleeps. */
  note(record: WorkflowRecord): void {
    const { unsaved, awake, saved } = record;
    // A stalled workflow will send nothing more, so it is saved whole while the rest wait for a shutdown.
    if (awake?.isStalled && (saved !== Extent.Whole || unsaved)) this.replace(record, Extent.Whole);
    else if (Array.isArray(unsaved) && record.savedIn === this.generation) {
      this.writer.add(record, Extent.Addition, unsaved);
      record.unsaved = undefined;
    } else if (unsaved) this.replace(record, Extent.Waits);
  }

  /** What was saved of it must not come back. */
  erase(record: WorkflowRecord): void {
    if (record.saved !== undefined) this.writer.add(record, Extent.Waits, []);
    record.saved = record.unsaved = undefined;
  }

  /**
   * Saves some more of the workflows that this generation lacks, and says whether that was all.
   * @param isWhole for a shutdown
   */
  carry(records: Map<string, WorkflowRecord>, isWhole: boolean): boolean {
    const rest = this.carrying.getOrInsertComputed(isWhole, () => records.values());
    for (let left = MAX_CARRIED.records; left > 0 && this.writer.pageCount < MAX_CARRIED.pages; left--) {
      const { done, value: record } = rest.next();
      if (done) {
        this.carrying.delete(isWhole);
        return true;
      }
      if (!record.isActive && !record.awake?.hasFindings) continue;
      if (isWhole && record.saved !== Extent.Whole) this.replace(record, Extent.Whole);
      else if (!isWhole && record.saved && record.savedIn < this.generation)
        this.replace(record, record.saved);
    }
    return false;
  }

  private replace(record: WorkflowRecord, extent: NonNullable<WorkflowRecord['saved']>): void {
    const events = extent === Extent.Whole ? record.allEvents() : record.essentials();
    const cutAt =
      extent === Extent.Whole ? Math.max(record.cutAt, record.awake?.timeline.cutAt ?? NEVER) : record.cutAt;
    this.writer.add(record, extent, events, cutAt);
    record.saved = events.length > 0 ? extent : undefined;
    record.savedIn = this.generation;
    record.unsaved = undefined;
  }
}
