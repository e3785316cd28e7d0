// What changes from one lap of a loop to the next without being news. Page numbers, percentages,
// amounts and dates are not listed: those are how real progress shows.

const COUNTER = String.raw`\b(?:attempt|retry|try|iteration|round|check(?= ?#))\s?(?:#|no\.|number|:|=)?\s?\d+(?: ?(?:of|/) ?\d+)?`;
/** One in a path names a thing. */
const UUID = String.raw`\b(?<!/)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`;
const CALL_ID = String.raw`\b(?:call|chatcmpl|req|msg|run|toolu)[-_](?=[a-z]{0,24}\d)[a-z0-9]{6,64}\b`;
const TIMESTAMP = String.raw`\b(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const DURATION = String.raw`\b\d{1,9}(?:\.\d{1,9})? ?(?:ms|milliseconds?|s|secs?|seconds?)\b`;

const COUNTERS = new RegExp(COUNTER, 'gi');
const INCIDENTALS = new RegExp([COUNTER, UUID, CALL_ID, TIMESTAMP, DURATION].join('|'), 'gi');

const REQUEST_KEY = /^(?:request|req|trace|span|correlation|run|tool_?call|idempotency)_?(?:id|key)$/i;
const TIMING_KEY =
  /^(?:timestamp|time|ts|now|usage|(?:elapsed|duration|latency|took)\w*)$|_at$|[a-z]At$|_ms$|[a-z]Ms$/;

/** Arguments say what is asked for, so an id or a time among them may well be the point of the call. */
export type Role = 'arguments' | 'result';

export function isVolatileField(key: string, role: Role): boolean {
  return REQUEST_KEY.test(key) || (role === 'result' && TIMING_KEY.test(key));
}

export function withoutVolatile(text: string, role: Role): string {
  if (!/\d/.test(text)) return text;
  const masked = text.replace(role === 'result' ? INCIDENTALS : COUNTERS, '\0');
  // A value that is nothing but an id or a time is a cursor or a choice, not a remark in passing.
  return masked === '\0' ? text : masked;
}
