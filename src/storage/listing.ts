export interface Page {
  limit: number;
  offset: number;
}

export interface Listing<Item> {
  items: Item[];
  total: number;
}

/**
 * @param query its keys are columns, and must come from a schema of ours
 * @param others more conditions, as SQL
 */
export function whereOf(
  query: object,
  others: readonly string[] = [],
): { where: string; values: Record<string, string> } {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const terms = [...given.map(([column]) => `${column} = :${column}`).sort(), ...others];
  return { where: terms.length > 0 ? `WHERE ${terms.join(' AND ')}` : '', values: Object.fromEntries(given) };
}
