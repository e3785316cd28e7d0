import { bearsOnWaits } from './deadlock/essentials.ts';
import type { Event } from './event.ts';
import { RepeatScreen } from './loops/repeat-screen.ts';
import { NEVER } from './roster.ts';

/** Each has a bit in a small integer, and is found by a search of the list. */
const MAX_AGENTS = 16;
const BYTES = { outline: 300, agent: 50 };

interface Member {
  name: string;
  bit: number;
  /** The bits of those that it waits for. */
  awaited: number;
}

const isPlain = ({ type, step, link }: Event): boolean =>
  step === undefined &&
  link === undefined &&
  (type === 'send' || type === 'register' || (bearsOnWaits(type) && type !== 'end'));

/**
 * Stands in for a workflow's detectors for as long as it is sure that they would find nothing: its events are
 * plain and in order, nobody waits for one who is waiting, and little is said twice. Most workflows never get
 * further, and so cost a tenth of the memory. It detects nothing itself.
 */
export class Outline {
  private readonly members: Member[] = [];
  private readonly sends = new RepeatScreen();
  private time = NEVER;
  private active = 0;
  private anyDone = false;
  private hasWaited = false;

  get isOver(): boolean {
    return this.anyDone && this.active === 0;
  }

  get agentCount(): number {
    return this.members.length;
  }

  get mayStall(): boolean {
    return this.hasWaited && !this.isOver;
  }

  get bytes(): number {
    return BYTES.outline + this.members.length * BYTES.agent;
  }

  openWaitCount(): number {
    let count = 0;
    for (const { awaited } of this.members) for (let bits = awaited; bits !== 0; bits &= bits - 1) count++;
    return count;
  }

  /** False if only the detectors can tell what the event means. It is then of no more use. */
  take(event: Event, minRepeats: number): boolean {
    const { type } = event;
    if (!(event.time > this.time) || !isPlain(event)) return false;
    this.time = event.time;
    const agent = this.find(event.agent);
    const target = event.target === '' ? agent : this.find(event.target);
    if (agent === undefined || target === undefined) return false;
    if (type === 'release') agent.awaited &= ~target.bit;
    else if (type === 'complete' || type === 'cancel') this.finish(agent);
    else this.active |= agent.bit;
    if (type === 'send') this.sends.add(event.digest);
    if (type !== 'wait_for') return this.sends.repeats < minRepeats;
    this.hasWaited = true;
    agent.awaited |= target.bit;
    return target.awaited === 0;
  }

  private finish(agent: Member): void {
    this.active &= ~agent.bit;
    this.anyDone = true;
    agent.awaited = 0;
    for (const member of this.members) member.awaited &= ~agent.bit;
  }

  private find(name: string): Member | undefined {
    const { members } = this;
    // Comparing strings is a call, and comparing their lengths is not.
    for (const member of members)
      if (member.name.length === name.length && member.name === name) return member;
    if (members.length === MAX_AGENTS) return undefined;
    const member = { name, bit: 1 << members.length, awaited: 0 };
    members.push(member);
    return member;
  }
}
