import { type Event, UNNAMED } from '../event.ts';
import type { LoopState } from './replay.ts';

const MAX_SPEAKERS = 64;

/** Hints at who an unnamed agent is, from spans that are not around its steps. */
export class NameHints {
  /** What a run or a prebuilt graph is called, or ''. */
  run = '';
  /** By the digest of a message or the name of a tool. */
  private speakers: Map<number | string, string> | undefined;

  /** Changes whenever a hint does. */
  version = 0;

  take({ type, step, label, digest, agent }: Event): void {
    if (
      this.run === '' &&
      label !== '' &&
      (type === 'end' || type === 'trace_end' || step?.kind === 'node')
    ) {
      this.run = label;
      this.version++;
    }
    if (type !== 'scope' || Number.isNaN(digest)) return;
    this.speakers ??= new Map();
    const known = this.speakers.get(label || digest);
    // Of two who say the same, the choice must not depend on whose span came first.
    if (known === undefined ? this.speakers.size === MAX_SPEAKERS : known <= agent) return;
    this.speakers.set(label || digest, agent);
    this.version++;
  }

  speakerOf({ agent, step, label }: Event): string | undefined {
    return agent === UNNAMED && step ? this.speakers?.get(label || step.ownDigest) : undefined;
  }
}

/** Gives a state that can no longer be replayed the names that have arrived since it was made. */
export function nameAgents({ ring, episodes }: LoopState): void {
  const name = (event: Event): string => {
    event.agent = event.link?.owner || event.agent;
    return event.agent;
  };
  ring.steps.forEach(name);
  for (const episode of episodes.all) {
    if (episode.type !== 'livelock' || !episode.members.includes(UNNAMED)) continue;
    const names = [...episode.pattern, episode.trigger].map(name);
    episode.members = [...new Set([...names, ...episode.members.filter((member) => member !== UNNAMED)])];
  }
}
