// The files that a configuration names. Each is read as it is parsed, so nothing can fail later.
import { readFileSync } from 'node:fs';
import { getSystemErrorMessage } from 'node:util';
import * as z from 'zod';
import * as value from './values.ts';

/** Its message leaves out the path, where people do paste the secret itself. */
export class FileError extends Error {}

/** Without its byte order mark, and with each kind of line end as LF. */
export function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    throw new FileError(
      errno === undefined ? 'not UTF-8 text' : `cannot be read: ${getSystemErrorMessage(errno)}`,
    );
  }
}

/** From a path to its text, without the space around it. */
export const fileText = value.text.transform((path, context) => {
  try {
    return readText(path).trim();
  } catch (error) {
    context.addIssue((error as FileError).message);
    return z.NEVER;
  }
});
