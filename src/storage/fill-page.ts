import { limits } from "../limits.js";

/** Converts rows until their values pass `maxBytes`. The result is shorter than `rows` only if they did. */
export function fillPage<Row, Item extends { value: string | null } | undefined>(
  rows: readonly Row[],
  convert: (row: Row) => Item,
  maxBytes: number = limits.pageBytes,
): Item[] {
  const items: Item[] = [];
  let characters = 0;
  let bytes = 0;
  let counted = 0;
  for (const row of rows) {
    const item = convert(row);
    items.push(item);
    characters += item?.value?.length ?? 0;
    // A UTF-16 unit is at most three bytes, so most pages need no count.
    if (characters * 3 <= maxBytes) continue;
    while (counted < items.length) bytes += Buffer.byteLength(items[counted++]?.value ?? "");
    if (bytes > maxBytes) break;
  }
  return items;
}
