export function addCounts(
  totals: Map<string, number>,
  counts: ReadonlyMap<string, number> | undefined,
): void {
  for (const [key, count] of counts ?? []) totals.set(key, (totals.get(key) ?? 0) + count);
}
