import type { DetectionType } from '../../detect/finding.ts';

export interface Playbook {
  /** Why it is stuck. */
  meaning: string;
  /** The first thing to do. */
  now: string;
  fixes: [title: string, advice: string][];
  whenNotToWorry: string;
}

export const PLAYBOOKS: Record<DetectionType, Playbook> = {
  deadlock: {
    meaning: 'Each of these agents is blocked until the next one answers, so none of them ever will.',
    now: 'Cancel one member, and the others can go on. The youngest has usually done the least work.',
    fixes: [
      ['Wait in one direction', 'Rank the agents, and let each wait only for those ranked before it.'],
      ['Put a deadline on every wait', 'When it passes, go on with what there is, or fail the run.'],
      ['Answer before asking', 'An agent that needs more should reply with its question, and end its turn.'],
    ],
    whenNotToWorry:
      'If the run has in fact finished, a release was lost on its way here. Look for sampling ahead of the sidecar.',
  },
  livelock: {
    meaning:
      'The same steps keep coming round with nothing new in them, and every lap costs time and tokens.',
    now: 'Break the tie, which tells the agents that they are repeating themselves. Cancel if they carry on.',
    fixes: [
      ['Cap the laps', 'Count rounds in the state. At the cap, take the best result so far or ask a person.'],
      ['Ask for specific feedback', 'Have a reviewer name what must change, and pass that on to the writer.'],
      ['Make errors final', 'Have a failing tool say whether a retry can help, and withdraw it after a few.'],
    ],
    whenNotToWorry:
      'Polling repeats by design, and so does work whose progress shows in no output. Silence those with a rule.',
  },
  stall: {
    meaning: 'The workflow has work pending, and has sent nothing for a long time.',
    now: 'Check that its process is alive, and then look at the call that is pending. Cancel it if it hangs.',
    fixes: [
      ['Time out every call', 'Give each tool and model call a deadline, and treat a miss as an error.'],
      ['Trace inside long tools', 'Any span in the trace shows that the run is still at work.'],
      [
        'Flush on shutdown',
        'A process that exits with its last spans unsent looks just like one that hangs.',
      ],
    ],
    whenNotToWorry:
      'The tool may be waiting for a person, or for a long job. At info, its process may simply have been stopped.',
  },
  coordination_deadlock: {
    meaning: 'Control keeps coming back to an agent that has already had it.',
    now: 'Look at the laps. A few are normal. If they keep rising, break the tie or cancel.',
    fixes: [
      ['Cap the hops', 'Carry a count with each handoff. At the cap, go to a fallback agent or a person.'],
      [
        'Require a terminating verdict',
        'Let one agent answer accept, reject or escalate, each of which ends the run.',
      ],
      [
        'Restructure into a bounded pass',
        'Replace the cycle with fixed stages: draft, review, revise once, finish.',
      ],
    ],
    whenNotToWorry:
      'Every review loop and supervisor has such a cycle. If the laps stop producing anything new, a livelock is reported too.',
  },
};
