// The design's definitions by brute force, on the true history. It shares nothing with the detectors.

const WINDOW = 50;
const MIN_REPEATS = 3;

/** The groups of agents that can all reach each other, each as its sorted one-letter names. */
export function knotsOf(pairs) {
  const reach = new Set(pairs);
  const agents = [...new Set([...pairs].join(''))].sort();
  for (const via of agents) {
    for (const from of agents) {
      for (const to of agents) if (reach.has(from + via) && reach.has(via + to)) reach.add(from + to);
    }
  }
  const knots = agents.map((agent) =>
    agents.filter((other) => reach.has(agent + other) && reach.has(other + agent)),
  );
  return [...new Set(knots.map((knot) => knot.join('')).filter(Boolean))];
}

/** The open waits after each instant, and those released in it, though perhaps at once renewed. */
export function waitHistory(events) {
  const open = new Set();
  const history = [];
  let released = [];
  for (const [at, { time, agent, type, target }] of events.entries()) {
    if (type === 'wait_for') open.add(agent + target);
    else if (type === 'release') {
      open.delete(agent + target);
      released.push(agent + target);
    } else for (const pair of open) if (pair.includes(agent)) open.delete(pair);
    const until = events[at + 1]?.time ?? Number.POSITIVE_INFINITY;
    if (until === time) continue;
    history.push({ time, open: [...open], released });
    released = [];
  }
  return history;
}

/**
 * The knots whose every wait stayed open for longer than `duration`.
 * @param renewalBreaks a release can arrive well ahead of the wait that is tied with it
 */
export function knotsLasting(history, duration, renewalBreaks) {
  return history.flatMap(({ time, open }) => {
    const during = history.filter((other) => other.time > time && other.time <= time + duration);
    const lasts = (pair) =>
      during.every((other) => other.open.includes(pair) && !(renewalBreaks && other.released.includes(pair)));
    return knotsOf(open.filter(lasts));
  });
}

/** The members of each livelock, in order, and whether it was still going at the end. */
export function livelocksOf(events) {
  const loops = [];
  let steps = [];
  for (const event of events) {
    if (event.type === 'progress') {
      steps = [];
      for (const loop of loops) loop.isRunning = false;
      continue;
    }
    const { agent, target, hash } = event;
    const twins = steps
      .slice(1 - WINDOW)
      .filter(
        (step) => hash !== undefined && step.hash === hash && step.agent === agent && step.target === target,
      );
    steps.push({ ...event, isNews: twins.length === 0 });
    const running = loops.find(({ members, isRunning }) => isRunning && members.includes(agent));
    if (running && twins.length === 0) running.isRunning = false;
    if (running || twins.length < MIN_REPEATS) continue;

    const stretch = steps.slice(steps.indexOf(twins.at(-MIN_REPEATS)) + 1);
    const links = stretch.flatMap((step) => [step.agent + step.target, step.target + step.agent]);
    const members = knotsOf(links).find((knot) => knot.includes(agent));
    if (!stretch.some((step) => step.isNews && members.includes(step.agent)))
      loops.push({ members, isRunning: true });
  }
  return loops;
}

/** Every 2-cycle, and every component that has none. */
export function handoffCyclesOf(events) {
  const routes = events
    .filter(({ agent, target }) => agent !== target)
    .map(({ agent, target }) => agent + target);
  const pairs = [...new Set(routes)].filter(([from, to]) => from < to && routes.includes(to + from));
  return [
    ...pairs,
    ...knotsOf(routes).filter((knot) => !pairs.some(([member]) => knot.includes(member))),
  ].sort();
}
