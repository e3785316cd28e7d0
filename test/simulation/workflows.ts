// Each generator gives what really happened: events in order, at their true times. `skew` is how far
// the workflow's hosts' clocks may be out.
import { GRACE } from '../support/pipeline.ts';

const TURN = 200;
const teamOf = (random, most) => ['a', 'b', 'c', 'd', 'e', 'f'].slice(0, random.between(2, most));

export function waiting(random) {
  const skew = random.pick([0, 0, GRACE]);
  const team = teamOf(random, 5);
  const gaps = random.pick([
    [0, 0, 1],
    [0, 5, 300],
    [0, 40, 3000, 9000],
    [0, 2000, 25_000],
  ]);
  const done = new Map();
  const open = new Set();
  const events = [];
  let time = 0;
  for (let left = random.between(2, 40); left > 0; left--) {
    time += random.pick(gaps);
    const agent = random.pick(team);
    // Whether a wait came before or after its target rejoined can only be told on one clock.
    if (done.has(agent) && (skew > 0 || done.get(agent) === time)) continue;
    const held = [...open].filter((pair) => pair[0] === agent);
    if (random.chance(0.06)) {
      events.push({ time, agent, type: random.pick(['complete', 'cancel']) });
      done.set(agent, time);
      for (const pair of open) if (pair.includes(agent)) open.delete(pair);
    } else if (held.length > 0 && random.chance(0.75)) {
      const pair = random.pick(held);
      open.delete(pair);
      events.push({ time, agent, type: 'release', target: pair[1] });
    } else {
      const target = random.chance(0.02) ? agent : random.pick(team.filter((other) => other !== agent));
      if (open.has(agent + target) || done.get(target) === time) continue;
      open.add(agent + target);
      events.push({ time, agent, type: 'wait_for', target });
    }
  }
  return { kind: 'waiting', skew, events };
}

/** Laps of a pattern, broken into at random by news, progress and bystanders. */
export function talking(random) {
  const team = teamOf(random, 4);
  const lap = team.map((agent, at) => ({ agent, target: team[(at + 1) % team.length], hash: `said ${at}` }));
  const newsRate = random.pick([0, 0.03, 0.15, 0.4]);
  const sends = [];
  for (let laps = random.chance(0.01) ? 250 : random.between(2, 14); laps > 0; laps--) {
    for (const send of lap) {
      const hash = random.chance(newsRate)
        ? random.pick([random.hex(4), random.hex(4), 'other', undefined])
        : send.hash;
      sends.push({ ...send, type: 'send', hash });
      if (random.chance(0.15)) sends.push({ agent: 'x', target: 'y', type: 'send', hash: random.hex(4) });
      if (random.chance(0.01)) sends.push({ agent: send.agent, type: 'progress' });
    }
  }
  return { kind: 'talking', ...inTurns(random, sends) };
}

export function handing(random) {
  const team = teamOf(random, 6);
  const onwards = random.pick([0.5, 0.9, 1]);
  let at = 0;
  const handoffs = Array.from({ length: random.between(1, 14) }, () => {
    const agent = team[at];
    at = random.chance(onwards) ? (at + 1) % team.length : random.below(team.length);
    return { agent, type: 'handoff', target: team[at] };
  });
  return { kind: 'handing', ...inTurns(random, handoffs) };
}

/** A review so quick that many of its messages share a millisecond. */
export function hurrying(random) {
  const isStuck = random.chance(0.5);
  const tickRate = random.pick([0, 0.05, 0.3, 0.6]);
  const events = [];
  let time = 0;
  for (let round = random.between(5, 60); round > 0; round--) {
    for (const [agent, target, hash] of [
      ['a', 'b', isStuck ? 'draft' : `draft ${round}`],
      ['b', 'a', 'no'],
    ]) {
      time += +random.chance(tickRate);
      events.push({ time, agent, type: 'send', target, hash });
    }
  }
  return { kind: 'hurrying', isStuck, skew: 0, events };
}

/** The design assumes that clocks differ by less than one turn. */
function inTurns(random, events) {
  const longest = random.pick([TURN, 3000, 15_000]);
  let time = 0;
  const timed = events.map((event) => {
    time += random.between(TURN, longest);
    return { ...event, time };
  });
  return { skew: random.pick([0, TURN / 2 - 1]), events: timed };
}
