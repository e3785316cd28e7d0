// SVG paths for edges.

interface Point {
  x: number;
  y: number;
}

/** Its point is its centre. */
export interface Rectangle extends Point {
  width: number;
  height: number;
}

/** How far along its neighbours' direction a curve leaves each point. A sixth makes a Catmull-Rom spline. */
const PULL = 1 / 6;
const LOOP = { mouth: 12, girth: 44 };

const at = ({ x, y }: Point): string => `${x.toFixed(1)} ${y.toFixed(1)}`;

export function curveThrough(points: Point[]): string {
  const pointAt = (index: number): Point => points[Math.max(0, Math.min(index, points.length - 1))] as Point;
  const handle = (index: number, side: number): string => {
    const [before, { x, y }, after] = [pointAt(index - 1), pointAt(index), pointAt(index + 1)];
    return at({ x: x + side * PULL * (after.x - before.x), y: y + side * PULL * (after.y - before.y) });
  };
  const pieces = points.slice(1).map((to, from) => `C${handle(from, 1)} ${handle(from + 1, -1)} ${at(to)}`);
  return `M${at(pointAt(0))}${pieces.join('')}`;
}

/** From a node to itself by way of its label, for which the layout has left room beside it or below. */
export function loopFrom(node: Rectangle, label: Point): string {
  const isBelow = Math.abs(label.y - node.y) > Math.abs(label.x - node.x);
  const side = isBelow ? node.y + node.height / 2 : node.x + node.width / 2;
  // A cubic curve reaches three quarters of the way to its handles.
  const far = side + ((isBelow ? label.y : label.x) - side) / 0.75;
  const point = (along: number, across: number): string =>
    at(isBelow ? { x: node.x + across, y: along } : { x: along, y: node.y + across });
  return `M${point(side, LOOP.mouth)}C${point(far, LOOP.girth)} ${point(far, -LOOP.girth)} ${point(side, -LOOP.mouth)}`;
}
