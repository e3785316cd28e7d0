import type { Diagram, DiagramEdge, DiagramNode } from './diagram.ts';

const STUCK = { line: '#c62828', fill: '#fdecea' };

/** Neither notation can hold a control character, and a bidirectional one would reorder the source around it. */
const printable = (text: string): string =>
  text.toWellFormed().replace(/[\p{Cc}\p{Bidi_Control}\uFFFE\uFFFF]/gu, '\uFFFD');

/** Graphviz reads both backslash escapes and HTML entities in a label. https://graphviz.org/docs/attr-types/escString */
const dotText = (text: string): string =>
  `"${printable(text).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')}"`;

function dotOf({ nodes, edges }: Diagram): string {
  const highlight = `, color="${STUCK.line}", penwidth=2`;
  const node = ({ id, name, kind, stuck }: DiagramNode): string =>
    `${id} [label=${dotText(name)}${kind === 'agent' ? '' : ', shape=ellipse'}${stuck ? `${highlight}, fillcolor="${STUCK.fill}"` : ''}]`;
  const edge = ({ from, to, label, stuck }: DiagramEdge): string =>
    `${from} -> ${to} [label=${dotText(label)}${stuck ? highlight : ''}]`;
  const lines = [
    'rankdir=LR',
    'node [shape=box, style="rounded,filled", fillcolor=white]',
    ...nodes.map(node),
    ...edges.map(edge),
  ];
  return `digraph {\n${lines.map((line) => `  ${line};\n`).join('')}}\n`;
}

/** All but letters, digits and what joins them. The word "direction" begins a statement, even within quotes. */
const MERMAID_SYNTAX = /[^\p{L}\p{N} _,-]|(?<![\p{L}\p{N}])[ _,-]|[ _,-](?![\p{L}\p{N}])|(?<=direction) /gu;

/**
 * Mermaid finds HTML, Markdown, formulas, icons and directives in a label, so those go as entity codes.
 * https://mermaid.js.org/syntax/flowchart.html#entity-codes-to-escape-characters
 */
const mermaidText = (text: string): string =>
  `"${printable(text).replace(MERMAID_SYNTAX, (character) => `#${character.codePointAt(0)};`)}"`;

function mermaidOf({ nodes, edges }: Diagram): string {
  const node = ({ id, name, kind, stuck }: DiagramNode): string =>
    `${id}${kind === 'agent' ? `(${mermaidText(name)})` : `([${mermaidText(name)}])`}${stuck ? ':::stuck' : ''}`;
  const edge = ({ from, to, label, stuck }: DiagramEdge): string =>
    `${from} ${stuck ? '==>' : '-->'}${label && `|${mermaidText(label)}|`} ${to}`;
  const stuckEdges = edges.flatMap(({ stuck }, at) => (stuck ? at : []));
  const lines = [
    ...nodes.map(node),
    ...edges.map(edge),
    `classDef stuck fill:${STUCK.fill},stroke:${STUCK.line},color:black`,
    ...(stuckEdges.length > 0
      ? [`linkStyle ${stuckEdges.join()} stroke:${STUCK.line},stroke-width:2px`]
      : []),
  ];
  return `flowchart LR\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

export const NOTATIONS = {
  dot: { mediaType: 'text/vnd.graphviz', write: dotOf },
  mermaid: { mediaType: 'text/plain', write: mermaidOf },
};
