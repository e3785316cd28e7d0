const PENDING =
  /\b(?:pending|queued|running|in[ _-]progress|processing|not (?:yet )?(?:ready|done|finished)|waiting)\b/i;
const ERROR = /^\W{0,3}error\b/i;
/** A status is short. A long result that has such a word is merely talking about something. */
const MAX_STATUS_LENGTH = 1000;

export const saysPending = (result: string): boolean =>
  result.length <= MAX_STATUS_LENGTH && PENDING.test(result);

/** Many tools catch their own failure and hand the model its text. */
export const saysError = (result: string): boolean => ERROR.test(result);
