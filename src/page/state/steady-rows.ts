import type { RefObject } from 'preact';
import { useRef } from 'preact/hooks';

const MAX_ROWS = 200;

function isInUse(element: Element | null): boolean {
  const selection = getSelection();
  const isSelected = selection?.isCollapsed === false && element?.contains(selection.anchorNode);
  return Boolean(isSelected || element?.querySelector(':focus-visible'));
}

/**
 * A row that moves loses its focus and its selection. So while a list has either, its rows keep their places
 * and new ones go on top.
 * @param listing names what is listed, since the rows of another query are not to be kept
 */
export function useSteadyRows<Row extends { id: string }>(
  rows: Row[],
  listing: string,
  list: RefObject<Element | null>,
): Row[] {
  const shown = useRef({ rows, listing });
  const before = shown.current;
  shown.current = { rows, listing };
  if (before.listing !== listing || !isInUse(list.current)) return rows;

  const fresh = new Map(rows.map((row) => [row.id, row]));
  const known = new Set(before.rows.map(({ id }) => id));
  const added = rows.filter(({ id }) => !known.has(id)).slice(0, Math.max(0, MAX_ROWS - known.size));
  shown.current.rows = [...added, ...before.rows.map((row) => fresh.get(row.id) ?? row)];
  return shown.current.rows;
}
