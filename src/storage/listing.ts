export interface Page {
  limit: number;
  offset: number;
}

export interface Listing<Item> {
  items: Item[];
  total: number;
}

/** @param query its keys are columns, and must come from a schema of ours */
export function whereOf(query: object): { where: string; values: Record<string, string> } {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const terms = given.map(([column]) => `${column} = :${column}`).sort();
  return { where: given.length > 0 ? `WHERE ${terms.join(' AND ')}` : '', values: Object.fromEntries(given) };
}
