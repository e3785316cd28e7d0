import { type Fields, isFields, type Position } from './shapes.ts';

const MAX_GRAPHS = 16;
const MAX_PARTS = 32;
const MAX_DEPTH = 2;

/** Notices when something that no decorator sees may have changed a workflow's state. */
export class BlindWrites {
  /** For each recent graph, the last step with a decorated node, and whether the one before it had none. */
  private readonly steps = new Map<string, { step: number; followsGap: boolean }>();
  /** For each field, a sketch of its last value, or null once a decorated node has written it. */
  private readonly fields = new Map<string, number | null>();

  /** Call as a node begins. */
  mayPrecede(state: Fields, position: Position | undefined): boolean {
    if (position === undefined) return true;
    const followsGap = this.followsGap(position);
    try {
      return this.hasChanged(state) || followsGap;
    } catch {
      // A getter in a user's object may throw, which must not fail the node.
      return true;
    }
  }

  noteUpdate(update: unknown): void {
    if (isFields(update)) for (const key of Object.keys(update)) this.fields.set(key, null);
  }

  private followsGap({ namespace, step }: Position): boolean {
    const graph = namespace.slice(0, namespace.lastIndexOf('|') + 1);
    const last = this.steps.get(graph);
    // Each call of a subgraph has an input of its caller's choosing.
    const followsGap =
      last === undefined ? graph !== '' : last.step === step ? last.followsGap : last.step !== step - 1;
    this.steps.delete(graph);
    this.steps.set(graph, { step, followsGap });
    if (this.steps.size > MAX_GRAPHS) this.steps.delete(this.steps.keys().next().value as string);
    return followsGap;
  }

  /** This finds a node that runs beside a decorated one, and so leaves no gap in the steps. */
  private hasChanged(state: Fields): boolean {
    let hasChanged = false;
    for (const [key, value] of Object.entries(state)) {
      const before = this.fields.get(key);
      if (before === null) continue;
      const sketch = sketchOf(value, 0);
      hasChanged ||= before !== undefined && before !== sketch;
      this.fields.set(key, sketch);
    }
    return hasChanged;
  }
}

/** From its size and its end alone, so that a large document in the state costs nothing. */
function sketchOf(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null) {
    const text = String(value);
    let sketch = text.length;
    for (let at = Math.max(0, text.length - MAX_PARTS); at < text.length; at++)
      sketch = fold(sketch, text.charCodeAt(at));
    return sketch;
  }
  const isList = Array.isArray(value) || value instanceof Uint8Array;
  const parts = isList ? value : Object.values(value);
  const last: unknown[] = depth < MAX_DEPTH ? [...parts.slice(isList ? -1 : -MAX_PARTS)] : [];
  return last.reduce((sketch: number, part) => fold(sketch, sketchOf(part, depth + 1)), parts.length);
}

const fold = (sketch: number, part: number): number => (Math.imul(sketch, 31) + part) | 0;
