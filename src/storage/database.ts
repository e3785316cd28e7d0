import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { StartError } from '../sidecar/start-error.ts';
import { MIGRATIONS } from './migrations.ts';

export const FILE_NAME = 'tangle.db';
/** The write-ahead log is cut back to this after each checkpoint. */
export const LOG_BYTES = 4 * 2 ** 20;

// https://sqlite.org/rescode.html
const CAUSES: Record<number, string> = {
  5: 'another process is using it; give each sidecar a directory of its own',
  11: `${FILE_NAME} is damaged; move it away to start afresh`,
  26: `${FILE_NAME} is not a database; move it away to start afresh`,
};

/** @throws StartError */
export function openDatabase(directory: string, migrations: readonly string[] = MIGRATIONS): DatabaseSync {
  let database: DatabaseSync | undefined;
  try {
    const file = join(directory, FILE_NAME);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // SQLite would let everyone read it. Closing an existing one could drop a lock that is held on it.
    if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
    // SQLite's own word for either is "disk I/O error".
    for (const path of [directory, file]) accessSync(path, constants.W_OK);
    database = new DatabaseSync(file);
    // The lock is the kernel's, so it goes when we do, however we go.
    database.exec('PRAGMA locking_mode = EXCLUSIVE');
    migrate(database, migrations);
    return database;
  } catch (error) {
    database?.close();
    const { errcode = 0, message } = error as Error & { errcode?: number };
    throw new StartError(`cannot use ${directory} (storage.directory): ${CAUSES[errcode & 0xff] ?? message}`);
  }
}

function migrate(database: DatabaseSync, migrations: readonly string[]): void {
  const format = Number(database.prepare('PRAGMA user_version').get()?.user_version);
  if (format > migrations.length) {
    throw new Error(
      `it is in format ${format}, and this version reads up to ${migrations.length}; upgrade, or choose another directory`,
    );
  }
  if (format === 0) database.exec('PRAGMA auto_vacuum = INCREMENTAL');
  // A commit is in the kernel's hands when it returns. Only checkpoints wait for the disk.
  database.exec(
    `PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = ${LOG_BYTES}`,
  );
  database.exec('BEGIN EXCLUSIVE');
  for (const migration of migrations.slice(format)) database.exec(migration);
  if (format < migrations.length) database.exec(`PRAGMA user_version = ${migrations.length}`);
  database.exec('COMMIT');
}
