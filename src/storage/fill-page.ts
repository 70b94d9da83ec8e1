import { limits } from "../limits.js";

/** Converts rows until their values pass `maxBytes`. The result is shorter than `rows` only if they did. */
export function fillPage<Row, Item extends { value: string | null } | undefined>(
  rows: readonly Row[],
  convert: (row: Row) => Item,
  maxBytes: number = limits.pageBytes,
): Item[] {
  const items: Item[] = [];
  let bytes = 0;
  for (const row of rows) {
    const item = convert(row);
    items.push(item);
    if (item?.value) bytes += Buffer.byteLength(item.value);
    if (bytes > maxBytes) break;
  }
  return items;
}
