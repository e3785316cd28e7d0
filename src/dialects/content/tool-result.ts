/** These are a status only where one would stand, and not in "running shoes". */
const EVERYDAY = '(?:pending|running|processing|waiting)';
const PENDING = new RegExp(
  [
    String.raw`\b(?:queued|in[ _-]progress|not (?:yet )?(?:ready|done|finished))\b`,
    String.raw`(?:^|\b(?:is|are|still|currently|remains|status|state)\b)\W{0,4}${EVERYDAY}\b`,
    String.raw`\b${EVERYDAY}(?: ?(?:[^\w\s]|$)| (?:for|on|since)\b)`,
  ].join('|'),
  'im',
);
const ERROR = /^\W{0,3}error\b/i;
/** A status is short. A long result that has such a word is merely talking about something. */
const MAX_STATUS_LENGTH = 1000;

export const saysPending = (result: string): boolean =>
  result.length <= MAX_STATUS_LENGTH && PENDING.test(result);

/** Many tools catch their own failure and hand the model its text. */
export const saysError = (result: string): boolean => ERROR.test(result);
