export const inMib = (bytes: number): string => (bytes / 2 ** 20).toFixed(0);

export const quantileOf = (values: readonly number[], part: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * part) - 1] ?? Number.NaN;

/** Prints the head of a Markdown table, and returns a way to print its rows. */
export function table(...titles: string[]): (...cells: (string | number)[]) => void {
  const row = (...cells: (string | number)[]): void =>
    console.log(`| ${cells.map((cell, at) => String(cell).padEnd(titles[at]?.length ?? 0)).join(' | ')} |`);
  console.log();
  row(...titles);
  row(...titles.map((title) => '-'.repeat(title.length)));
  return row;
}
