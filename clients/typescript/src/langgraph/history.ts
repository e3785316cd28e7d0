// A node's messages: the tiebreaker that goes in among them, and the history that may come back out.
import { type Fields, isCommand, isFields, roleOf } from './shapes.ts';

/** By this it is known in a copy, and in a `RemoveMessage` that would fail for want of it. */
const MESSAGE_ID = 'tangle-tiebreaker';

export interface Briefing {
  state: Fields;
  /** Takes the tiebreaker out of a result that repeats its input, so that it is never stored. */
  strip(result: unknown): void;
}

export async function withTiebreaker(state: Fields, text: string): Promise<Briefing> {
  const history: unknown[] | undefined = Array.isArray(state.messages) ? state.messages : undefined;
  const message = history?.some((each) => isFields(each) && 'lc_kwargs' in each)
    ? new (await import('@langchain/core/messages')).SystemMessage({ content: text, id: MESSAGE_ID })
    : { role: 'system', content: text };
  // Several providers refuse a system message that follows any other kind.
  const place = history?.findIndex((each) => roleOf(each) !== 'system') ?? 0;
  const messages = history?.toSpliced(place < 0 ? history.length : place, 0, message);
  const isOurs = (each: unknown): boolean =>
    isFields(each) && (each.id === MESSAGE_ID || each.content === text);
  return {
    state: { ...state, tangle_tiebreaker: text, ...(messages && { messages }) },
    strip(result) {
      const update = isCommand(result) ? result.update : result;
      if (!isFields(update)) return;
      if ('tangle_tiebreaker' in update) delete update.tangle_tiebreaker;
      if (Array.isArray(update.messages) && update.messages.some(isOurs))
        update.messages = update.messages.filter((each) => !isOurs(each));
    },
  };
}

/** Call before the node runs, since it may append in place. Returns a function that drops the history from an update. */
export function withoutHistory(state: Fields): (update: unknown) => unknown {
  const histories = Object.entries(state).flatMap(([key, list]) =>
    Array.isArray(list) && roleOf(list[0]) !== undefined
      ? { key, first: list[0] as Fields, length: list.length }
      : [],
  );
  return (update) => {
    let fresh = update;
    for (const { key, first, length } of histories) {
      const list = isFields(update) ? update[key] : undefined;
      if (!Array.isArray(list) || list.length < length || roleOf(list[0]) === 'remove') continue;
      if (list[0] === first || (first.id && list[0]?.id === first.id))
        fresh = { ...(fresh as Fields), [key]: list.slice(length) };
    }
    return fresh;
  };
}
