import { limits } from "../../limits.js";

/**
 * A query hands over all its rows at once, so it leaves out large values: 0 stands in for each, to be fetched
 * only if the page has room. A full page of the others stays within `limits.pageBytes`.
 */
export type SmallValue = string | 0;

const SMALL_BYTES = Math.floor(limits.pageBytes / limits.pageRows);

export const ifSmall = (column: string, shown = column): string =>
  `iif(octet_length(${column}) > ${SMALL_BYTES}, 0, ${shown})`;
