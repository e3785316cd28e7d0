// Cycle searches. None recurses: a cycle may be as long as a sender cares to make it.

export type Successors<N> = (node: N) => N[];

interface Visit<N> {
  node: N;
  index: number;
  low: number;
  unexplored: N[];
  onStack: boolean;
  hasSelfLoop: boolean;
}

/** Tarjan's strongly connected components that can be reached from `roots` and hold a cycle. */
export function cyclicComponents<N>(roots: Iterable<N>, successors: Successors<N>): N[][] {
  const visits = new Map<N, Visit<N>>();
  const stack: Visit<N>[] = [];
  const path: Visit<N>[] = [];
  const components: N[][] = [];
  const enter = (node: N): void => {
    const index = visits.size;
    const visit = {
      node,
      index,
      low: index,
      unexplored: successors(node),
      onStack: true,
      hasSelfLoop: false,
    };
    visits.set(node, visit);
    stack.push(visit);
    path.push(visit);
  };

  for (const root of roots) {
    if (!visits.has(root)) enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const next = visit.unexplored.pop();
      if (next !== undefined) {
        const seen = visits.get(next);
        if (!seen) enter(next);
        else if (seen === visit) visit.hasSelfLoop = true;
        else if (seen.onStack) visit.low = Math.min(visit.low, seen.index);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.low = Math.min(parent.low, visit.low);
      if (visit.low !== visit.index) continue;
      const members = stack.splice(stack.lastIndexOf(visit));
      for (const member of members) member.onStack = false;
      if (members.length > 1 || visit.hasSelfLoop) components.push(members.map(({ node }) => node));
    }
  }
  return components;
}

/** Kahn's algorithm: peel off nodes that nothing points to, and see whether any remain. */
export function hasCycle<N>(nodes: readonly N[], successors: Successors<N>): boolean {
  const incoming = new Map<N, number>();
  for (const node of nodes) {
    for (const next of successors(node)) incoming.set(next, (incoming.get(next) ?? 0) + 1);
  }
  const peeled = nodes.filter((node) => !incoming.has(node));
  for (const node of peeled) {
    for (const next of successors(node)) {
      const left = (incoming.get(next) as number) - 1;
      incoming.set(next, left);
      if (left === 0) peeled.push(next);
    }
  }
  return peeled.length < nodes.length;
}

/** The nodes that `start` leads to, depth first. For a plain cycle, that is the way round it. */
export function walk<N>(start: N, successors: Successors<N>): N[] {
  const seen = new Set<N>();
  const stack = [start];
  for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
    if (seen.has(node)) continue;
    seen.add(node);
    for (const next of successors(node).reverse()) stack.push(next);
  }
  return [...seen];
}
