// What a tool's result says of how the call went. The words are English.

/** These are a status only where one would stand, and not in "running shoes". */
const EVERYDAY =
  '(?:pending|running|processing|waiting|starting|provisioning|building|deploying|initiali[sz]ing|preparing|generating|rendering|creating|scheduled|submitted|started)';
const PENDING = new RegExp(
  [
    String.raw`(?<![a-z])(?:awaiting[ _]\w+|queued|in[ _-]?(?:progress|queue)|under ?way|check back|not[ _](?:yet )?(?:ready|done|finished|completed?|started))\b`,
    String.raw`(?:^|\b(?:is|are|still|currently|remains|status|state|phase)\b)\W{0,4}${EVERYDAY}\b`,
    String.raw`\b(?:status|state|phase)\W{1,4}(?!fail|miss|noth|warn)[a-z]{3,20}ing\b(?! \w)`,
    String.raw`\b(?<!patent )${EVERYDAY}(?: ?(?:[^\w\s]|$)| (?:for|on|since)\b)`,
    String.raw`^(?:ready|done|finished|completed?)\nfalse$|\bno (?:\w+ ){1,3}yet\b|\bstill \w+ing\b`,
  ].join('|'),
  'im',
);
const FAILURE =
  /^\W{0,3}(?:error|failed|failure|invalid|traceback|unable to|cannot|could ?n[o']t|an error occurred)\b|(?:error|exception|failure)(?: \d{3})?:/i;
const FRUITLESS =
  /\b(?:no|0|zero) (?:\w+ ){0,2}(?:results?|match(?:es|ed|ing)?|hits?|found|records?|rows?|documents?)\b|\b(?:not|nothing) found\b|\b(?:could ?n[o']t|did ?n[o']t) find\b|\bdoes ?n[o']t exist\b/i;
const SUCCESS =
  /\b(?:success(?:ful(?:ly)?)?|succeeded|has been|have been|saved|updated|created|sent|added|recorded)\b/i;
/** A status is short. A long result that has such a word is merely talking about something. */
const MAX_STATUS_LENGTH = 1000;
const OPENING_LENGTH = 120;

export const saysPending = (result: string): boolean =>
  result.length <= MAX_STATUS_LENGTH && PENDING.test(result);

/** Many tools catch their own failure and hand the model its text. */
export const saysFailure = (result: string): boolean => FAILURE.test(result.slice(0, OPENING_LENGTH));

export const saysNothingFound = (result: string): boolean => FRUITLESS.test(result.slice(0, OPENING_LENGTH));

export const saysSuccess = (result: string): boolean => SUCCESS.test(result.slice(0, OPENING_LENGTH));

export function fieldSaysFailure(key: string, value: unknown): boolean {
  if (key === 'ok' || key === 'success') return value === false;
  if (key === 'status') return typeof value === 'string' && /^(?:error|failed|failure)$/i.test(value);
  return (key === 'error' || key === 'isError' || key === 'is_error') && Boolean(value);
}
