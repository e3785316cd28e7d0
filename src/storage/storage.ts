import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { setImmediate as nextTurn } from 'node:timers/promises';

export interface StorageListener {
  /** Writes have begun to fail. They are kept, and made when `commit` next succeeds. */
  onFailure(problem: string): void;
  onRecovery(): void;
}

interface Write {
  apply(): unknown;
  onCommitted?(result: unknown): void;
}

type Values = Record<string, SQLInputValue>;

/** The database, and the writes that are waiting for it. Those of one turn are committed together. */
export class Storage {
  commits = 0;
  private isFailing = false;
  private writes: Write[] = [];
  private scheduled: Promise<void> | undefined;
  private readonly statements = new Map<string, StatementSync>();
  private readonly database: DatabaseSync;
  private readonly listener: StorageListener;

  constructor(database: DatabaseSync, listener: StorageListener) {
    this.database = database;
    this.listener = listener;
  }

  get isWritable(): boolean {
    return !this.isFailing && this.database.isOpen;
  }

  /** @param apply changes nothing but the database, since a failed transaction calls it again */
  write<T>(apply: () => T, onCommitted?: (result: T) => void): void {
    this.writes.push({ apply, onCommitted });
    this.scheduled ??= nextTurn().then(() => {
      this.scheduled = undefined;
      this.flush();
    });
  }

  afterCommit(task: () => void): void {
    this.write(() => {}, task);
  }

  /** Whether all that has been written so far is committed, once that is known. */
  async isKept(): Promise<boolean> {
    if (this.writes.length > 0) await this.scheduled;
    return this.isWritable;
  }

  /** Commits now, unless that has been failing. */
  flush(): void {
    if (!this.isFailing) this.commit();
  }

  commit(): void {
    const { writes, database } = this;
    if (writes.length === 0 || !database.isOpen) return;
    let results: unknown[];
    try {
      this.run('BEGIN');
      results = writes.map(({ apply }) => apply());
      this.run('COMMIT');
    } catch (error) {
      if ((error as { code?: string }).code !== 'ERR_SQLITE_ERROR') throw error;
      if (database.isTransaction) this.run('ROLLBACK');
      if (!this.isFailing) this.listener.onFailure((error as Error).message);
      this.isFailing = true;
      return;
    }
    this.writes = [];
    this.commits++;
    if (this.isFailing) this.listener.onRecovery();
    this.isFailing = false;
    for (const [at, { onCommitted }] of writes.entries()) onCommitted?.(results[at]);
  }

  /** Returns how many rows were changed. */
  run(sql: string, values: Values = {}): number {
    return Number(this.statementOf(sql).run(values).changes);
  }

  all<Row>(sql: string, values: Values = {}): Row[] {
    return this.statementOf(sql).all(values) as Row[];
  }

  one<Row>(sql: string, values: Values = {}): Row | undefined {
    return this.statementOf(sql).get(values) as Row | undefined;
  }

  close(): void {
    this.commit();
    this.database.close();
  }

  private statementOf(sql: string): StatementSync {
    return this.statements.getOrInsertComputed(sql, () =>
      this.database.prepare(sql, { allowUnknownNamedParameters: true }),
    );
  }
}
