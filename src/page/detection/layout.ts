import { Graph, layout } from '@dagrejs/dagre';
import type { Diagram, DiagramEdge, DiagramNode } from '../../admin/diagram/diagram.ts';
import { shortened } from '../text/format.ts';
import { curveThrough, loopFrom, type Rectangle } from './curves.ts';

const NODE = { height: 40, padding: 32, leastWidth: 76, characters: 24, font: '600 14px' };
const LABEL = { height: 18, padding: 8, characters: 28, font: '12px' };
const SPACING = {
  LR: { nodesep: 56, edgesep: 44, ranksep: 56 },
  TB: { nodesep: 28, edgesep: 28, ranksep: 48 },
};
/** A row may be drawn this much smaller before it is turned into a column. */
const LEAST_SCALE = 0.72;

interface Box extends Rectangle {
  text: string;
}

export interface Drawing {
  width: number;
  height: number;
  nodes: (DiagramNode & Box)[];
  edges: (DiagramEdge & Box & { path: string })[];
}

const ruler = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;

function boxFor(name: string, { characters, font, padding, height }: typeof LABEL) {
  const text = shortened(name, characters);
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return { text, width: ruler.measureText(text).width + padding, height };
}

/**
 * Layers run one way, which would draw a cycle as a row with one long way back. So the half that leads back is
 * laid out reversed, and the two halves come to lie side by side as a ring.
 */
function returningEdges(edges: DiagramEdge[]): Set<DiagramEdge> {
  const stuck = edges.filter((edge) => edge.stuck);
  const depths = new Map(stuck.slice(0, 1).map(({ from }) => [from, 0]));
  for (const [id, depth] of depths) {
    const neighbours = stuck.flatMap(({ from, to }) => (from === id ? to : to === id ? from : []));
    for (const other of neighbours) if (!depths.has(other)) depths.set(other, depth + 1);
  }
  return new Set(stuck.filter(({ from, to }) => (depths.get(from) ?? 0) > (depths.get(to) ?? 0)));
}

function arrange({ nodes, edges }: Diagram, rankdir: 'LR' | 'TB'): Drawing {
  const graph = new Graph({ multigraph: true }).setGraph({
    rankdir,
    ...SPACING[rankdir],
    marginx: 10,
    marginy: 10,
  });
  for (const node of nodes) {
    const box = boxFor(node.name, NODE);
    graph.setNode(node.id, { ...box, width: Math.max(box.width, NODE.leastWidth) });
  }
  const returning = returningEdges(edges);
  const keyOf = (edge: DiagramEdge) => {
    const [v, w] = returning.has(edge) ? [edge.to, edge.from] : [edge.from, edge.to];
    return { v, w, name: edge.from };
  };
  for (const edge of edges) graph.setEdge(keyOf(edge), { ...boxFor(edge.label, LABEL), labelpos: 'c' });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    nodes: nodes.map((node) => ({ ...graph.node(node.id), ...node })),
    edges: edges.map((edge) => {
      const { points, ...box } = graph.edge(keyOf(edge));
      const line = returning.has(edge) ? points.toReversed() : points;
      return {
        ...box,
        ...edge,
        path:
          edge.from === edge.to
            ? loopFrom(graph.node(edge.from), box)
            : curveThrough(line, rankdir === 'LR' ? 'x' : 'y'),
      };
    }),
  };
}

/** From left to right if there is room, and otherwise downwards. */
export function drawingOf(diagram: Diagram, room: number): Drawing {
  const row = arrange(diagram, 'LR');
  if (row.width * LEAST_SCALE <= room) return row;
  const column = arrange(diagram, 'TB');
  return column.width < row.width ? column : row;
}
