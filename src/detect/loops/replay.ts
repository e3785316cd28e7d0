import type { Context } from '../context.ts';
import { areTied, type Event, isEnding } from '../event.ts';
import type { Resolution } from '../finding.ts';
import { type Episode, type Episodes, endWhere } from './episode.ts';
import { createHandoffGraph, forgetCycle, type HandoffGraph, observeHandoff } from './handoffs.ts';
import { observeSteps } from './repeats.ts';
import { createRing, keepSteps, type Ring } from './ring.ts';
import { handoffsOf, type LastRuns, succeed, type Turns } from './turns.ts';

/** Bounds the work for one instant. */
const MAX_TIED = 1024;

/** What is known of loops after some events. It is plain data, so that it can be copied and replayed from. */
export interface LoopState {
  ring: Ring;
  handoffs: HandoffGraph | undefined;
  turns: Turns | undefined;
  lastRuns: LastRuns | undefined;
  episodes: Episodes;
  /** The agents at work, and whether each has produced content. */
  active: Map<string, boolean>;
}

export function createLoopState(): LoopState {
  return {
    ring: createRing(),
    handoffs: undefined,
    turns: undefined,
    lastRuns: undefined,
    episodes: { all: [], running: [] },
    active: new Map(),
  };
}

/** Applies `events[from..to)`, which are in execution order. The result depends on nothing else. */
export function replay(
  state: LoopState,
  events: readonly Event[],
  from: number,
  to: number,
  context: Context,
): void {
  const tied: Event[] = [];
  const flush = (): void => {
    observeSteps(state.ring, tied, state.episodes, context);
    tied.length = 0;
  };
  for (let at = from; at < to; at++) {
    const event = events[at] as Event;
    const { type } = event;
    const isStep = type === 'send' || type === 'step' || type === 'prompt';
    const isBarrier = type === 'progress' || isEnding(event);
    if (tied.length > 0 && (isBarrier || tied.length === MAX_TIED || !areTied(tied[0] as Event, event)))
      flush();
    if (state.episodes.running.length > 0) endSilent(state, event, context);
    if (isStep) {
      tied.push(event);
      if (type !== 'prompt') activate(state, event.agent, !Number.isNaN(event.digest));
    } else apply(state, event, context);
    if (event.link?.role === 'agent' && type !== 'turn') takeOver(state, event, context);
  }
  if (tied.length > 0) flush();
  for (const episode of state.episodes.running) excuse(state, episode);
}

/** Forgets what has been said and handed over, so that no loop can be made of it. */
function forgetRepeats(state: LoopState): void {
  state.ring = createRing();
  state.handoffs = undefined;
  state.turns = state.lastRuns = undefined;
}

function apply(state: LoopState, event: Event, context: Context): void {
  const { type } = event;
  if (type === 'register') activate(state, event.agent, false);
  else if (type === 'handoff') handOff(state, event, context);
  else if (type === 'turn') {
    state.turns ??= new Map();
    for (const handoff of handoffsOf(state.turns, event)) handOff(state, handoff, context);
  } else if (type === 'progress') endAll(state, event, 'new_work');
  else if (type === 'end') endAll(state, event, 'workflow_ended');
  else if (isEnding(event)) finish(state, event);
}

function takeOver(state: LoopState, run: Event, context: Context): void {
  state.lastRuns ??= new Map();
  const handoff = succeed(state.lastRuns, run);
  if (handoff) handOff(state, handoff, context);
}

function activate({ active }: LoopState, agent: string, hasContent: boolean): void {
  if (hasContent || !active.has(agent)) active.set(agent, hasContent);
}

function handOff(state: LoopState, handoff: Event, context: Context): void {
  activate(state, handoff.agent, false);
  activate(state, handoff.target, false);
  state.handoffs ??= createHandoffGraph();
  observeHandoff(state.handoffs, handoff, state.episodes, context);
}

/** Agents may complete after every turn, so a loop outlives its members' completions but for the last. */
function finish(state: LoopState, event: Event): void {
  const { active } = state;
  for (const episode of state.episodes.running) excuse(state, episode);
  active.delete(event.agent);
  if (active.size === 0) endAll(state, event, 'workflow_ended');
  else if (state.episodes.running.length > 0) {
    end(state, event, 'cycle_broken', ({ members }) =>
      event.type === 'cancel' ? members.includes(event.agent) : !members.some((member) => active.has(member)),
    );
  }
}

function endSilent(state: LoopState, event: Event, { settings }: Context): void {
  end(state, event, 'went_silent', ({ latest }) => event.time - latest.time > settings.silence);
}

function endAll(state: LoopState, event: Event, reason: Resolution): void {
  end(state, event, reason, () => true);
  forgetRepeats(state);
}

function end(
  state: LoopState,
  event: Event,
  reason: Resolution,
  applies: (episode: Episode) => boolean,
): void {
  for (const episode of endWhere(state.episodes, event, reason, applies)) {
    excuse(state, episode);
    if (episode.type === 'livelock') keepSteps(state.ring, ({ agent }) => !episode.members.includes(agent));
    else if (state.handoffs) forgetCycle(state.handoffs, episode);
  }
}

function excuse({ active }: LoopState, episode: Episode): void {
  if (episode.type === 'livelock') return;
  episode.isExcused ||= episode.members.some((member) => active.get(member));
}
