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

const LOOP = { mouth: 12, girth: 44 };

const at = ({ x, y }: Point): string => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** It passes each inner point in the direction in which the layers follow one another. */
export function curveThrough(points: Point[], axis: keyof Point): string {
  const handle = (index: number, towards: Point): string => {
    const point = points[index] as Point;
    const isEnd = index === 0 || index === points.length - 1;
    return isEnd
      ? at({ x: (2 * point.x + towards.x) / 3, y: (2 * point.y + towards.y) / 3 })
      : at({ ...point, [axis]: (point[axis] + towards[axis]) / 2 });
  };
  const pieces = points
    .slice(1)
    .map((to, from) => `C${handle(from, to)} ${handle(from + 1, points[from] as Point)} ${at(to)}`);
  return `M${at(points[0] as Point)}${pieces.join('')}`;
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
