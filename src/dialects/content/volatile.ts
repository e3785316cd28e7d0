// What changes from one lap of a loop to the next without being news. Page numbers, percentages,
// amounts and dates are not listed: those are how real progress shows.

const LAP = 'attempt|retry|try|iteration|round';
const NUMBERED = String.raw`['"]?\s?(?:#|no\.|number|:|=)?\s?\d+(?: ?(?:of|/) ?\d+)?\b`;
const ATTEMPT = String.raw`\b(?:${LAP}|check(?= ?#))${NUMBERED}|\b\d{1,4}(?:st|nd|rd|th) (?:${LAP}|time)\b`;
/** Among arguments, these would say which one is wanted. */
const RERUN = String.raw`\b(?:run|revision|pass|cycle|loop|turn|attempts|retries|retry[_ ]?count)${NUMBERED}`;

const TIMESTAMP = String.raw`\b(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const EPOCH = String.raw`\b(?:1[6-9]|2[01])\d{8}(?:\d{3}|\.\d{1,9})?\b`;
const DURATION = String.raw`\b(?:\d{1,3}h)?(?:\d{1,2}m)?\d{1,9}(?:\.\d{1,9})? ?(?:ms|milliseconds?|s|secs?|seconds?)\b`;
const TIMING = String.raw`\b(?:elapsed|duration|latency|took|retry[-_ ]?after)\w{0,12}\\?['"]?[:=] ?\d{1,9}(?:\.\d{1,18})?`;

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const CALL_ID = String.raw`(?:call|chatcmpl|req|msg|run|toolu|tooluse)[-_](?=[a-z]{0,24}\d)[a-z0-9]{4,64}`;
const RANDOM = String.raw`(?=[a-z]{0,32}\d)(?=\d{0,32}[a-z])[a-z0-9]{16,128}|(?=[a-f]{0,15}\d)(?=\d{0,15}[a-f])[a-f0-9]{8,15}`;
const SERIAL = String.raw`[a-z]{2,24}_\d{6,24}`;
/** One in a path names a thing. */
const ID = String.raw`\b(?<!/)(?:${UUID}|${CALL_ID}|${SERIAL}|${RANDOM})\b`;
const BOOKKEEPING =
  'request|req|trace|span|correlation|run|invocation|execution|idempotency|query|search|response|error';
const LABELLED_ID = String.raw`\b(?:(?:${BOOKKEEPING})[-_ ]?id|ref(?:erence)?)\\?['"]?[:=#]? ?\\?['"]?(?=[a-z-]{0,24}\d)[\w-]{4,64}`;
const NUMBERED_ID = String.raw`\b(?:pid|build)(?:[-_ ]?(?:id|number))?['"]?\s?[#:=]?\s?\d{3,10}\b`;
/** A traceback's memory addresses, temporary files and notebook cells. */
const SCRATCH = String.raw`(?<=\bat )0x[0-9a-f]{6,16}\b|(?<=[/\\])tmp\w{6,10}\b|\bIn ?\[\d{1,6}\]`;

const ATTEMPTS = new RegExp(ATTEMPT, 'gi');
const KINDS = [LABELLED_ID, NUMBERED_ID, SCRATCH, ATTEMPT, TIMESTAMP, TIMING, ID, RERUN, EPOCH, DURATION];
/** Each begins a word, and saying so once spares trying them all at every other character. */
const INCIDENTALS = new RegExp(String.raw`\b(?=\w)(?:${KINDS.join('|')})`, 'gi');
/** Every incidental has one of these, and lies within this many characters of its first and last. */
const CLUES = /\d|tmp|-[a-f]{4}-/gi;
const CLUE_REACH = { before: 64, after: 136 };
/** After a clue, so many characters are taken in unseen. */
const STRIDE = 32;
const A_TIME = new RegExp(`^(?:${TIMESTAMP})$`);
/** The id that follows such words names a piece of work that has been done. */
const WORK_DONE =
  /\b(?:processed|handled|migrated|imported|indexed|archived|deleted|removed|moved|copied|synced|uploaded|converted)\b[^.\n]{0,24}$/i;
const WORK_DONE_REACH = 40;
const MAX_LOOSE_PIECES = 4096;

const REQUEST_KEY =
  /^(?:request|req|trace|span|correlation|run|tool_?(?:call|use)|idempotency)_?(?:id|key)$/i;
const BOOKKEEPING_KEY = new RegExp(
  `^(?:x[-_])?(?:${BOOKKEEPING}|sub_?agent\\w+)[-_]?id$|^(?:nonce|etag|pid)$`,
  'i',
);
const TIMING_KEY =
  /^(?:timestamp|time|ts|now|usage|(?:response|execution|processing|query|search|run)_?[tT]ime\w*|retry_?[aA]fter\w*|(?:elapsed|duration|latency|took|uptime)\w*)$|_at$|[a-z]At$|_ms$|[a-z]Ms$/;
const CURSOR_KEY = /next|cursor|since|after|before|until|from|start|end|mark|offset|last|^to$/i;
/** Named like times, these are a place in a list or a recording. */
const PLACE_KEY = /^(?:start|resume|offset|position|cursor)_?(?:at|ms)$/i;
const MAX_TIME_LENGTH = 40;

/** Arguments say what is asked for, so an id or a time among them may well be the point of the call. */
export type Role = 'arguments' | 'result';

export function isVolatileField(key: string, value: unknown, role: Role): boolean {
  if (role === 'arguments') return REQUEST_KEY.test(key) && !/^(?:run|trace|span)/i.test(key);
  if (typeof value === 'number' && PLACE_KEY.test(key)) return false;
  if (REQUEST_KEY.test(key) || BOOKKEEPING_KEY.test(key) || TIMING_KEY.test(key)) return true;
  return (
    typeof value === 'string' && value.length < MAX_TIME_LENGTH && A_TIME.test(value) && !CURSOR_KEY.test(key)
  );
}

export function withoutVolatile(text: string, role: Role): string {
  if (!/\d/.test(text)) return text;
  const masked = role === 'result' ? withoutIncidentals(text) : text.replace(ATTEMPTS, '\0');
  // A value that is nothing but an id or a time is a cursor or a choice, not a remark in passing.
  return masked === '\0' ? text : masked;
}

/** The stretches in which an incidental may lie. Prose has few, and searching the rest would be most of the work. */
function* stretchesOf(text: string): Generator<[start: number, end: number]> {
  let stretch: [number, number] | undefined;
  for (CLUES.lastIndex = 0; CLUES.test(text); CLUES.lastIndex += STRIDE) {
    const [start, end] = [CLUES.lastIndex - CLUE_REACH.before, CLUES.lastIndex + STRIDE + CLUE_REACH.after];
    if (stretch && start <= stretch[1]) stretch[1] = end;
    else {
      if (stretch) yield stretch;
      stretch = [Math.max(start, 0), end];
    }
  }
  if (stretch) yield stretch;
}

/** `replace` with a function would first list every match, which for a log of times is 30 times the text's size. */
function withoutIncidentals(text: string): string {
  const pieces: string[] = [];
  let masked = '';
  let from = 0;
  for (const [start, end] of stretchesOf(text)) {
    const head = text.slice(0, end);
    INCIDENTALS.lastIndex = start;
    for (let match = INCIDENTALS.exec(head); match !== null; match = INCIDENTALS.exec(head)) {
      const at = match.index;
      if (/^[\w-]{8,}$/.test(match[0]) && WORK_DONE.test(text.slice(Math.max(0, at - WORK_DONE_REACH), at)))
        continue;
      if (pieces.push(text.slice(from, at)) === MAX_LOOSE_PIECES)
        masked += `${pieces.splice(0).join('\0')}\0`;
      from = INCIDENTALS.lastIndex;
    }
  }
  pieces.push(text.slice(from));
  return masked + pieces.join('\0');
}
