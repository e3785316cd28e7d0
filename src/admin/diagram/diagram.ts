export interface DiagramNode {
  /** Ours, so that no notation has to make an identifier of a name. */
  id: string;
  name: string;
  /** `others` stands for the members that are not drawn. */
  kind: 'agent' | 'tool' | 'model' | 'span' | 'others';
  /** It is part of the cycle, or of what a stall has pending. */
  stuck: boolean;
}

export interface DiagramEdge {
  from: string;
  to: string;
  label: string;
  stuck: boolean;
}

/** A graph of agents, ready to be drawn. */
export interface Diagram {
  nodes: DiagramNode[];
  edges: DiagramEdge[];
}

/** Builds a diagram by names. What is added twice is drawn once, and is stuck if it ever was. */
export class Sketch {
  private readonly nodes = new Map<string, DiagramNode>();
  private readonly edges = new Map<string, DiagramEdge>();

  get size(): number {
    return this.nodes.size;
  }

  get diagram(): Diagram {
    return { nodes: [...this.nodes.values()], edges: [...this.edges.values()] };
  }

  hasAgent(name: string): boolean {
    return this.nodes.has(`agent ${name}`);
  }

  node(name: string, kind: DiagramNode['kind'] = 'agent'): DiagramNode {
    const id = `n${this.nodes.size}`;
    return this.nodes.getOrInsert(`${kind} ${name}`, { id, name, kind, stuck: false });
  }

  link(from: DiagramNode, to: DiagramNode, label: string): DiagramEdge {
    return this.edges.getOrInsert(`${from.id} ${to.id}`, { from: from.id, to: to.id, label, stuck: false });
  }

  linkStuck(from: DiagramNode, to: DiagramNode, label: string): void {
    for (const part of [from, to, this.link(from, to, label)]) part.stuck = true;
  }
}

export const waitLabel = (resource: string | null): string => (resource ? `waits for ${resource}` : 'waits');
