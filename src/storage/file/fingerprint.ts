import { parseJson } from "../../json/parse.js";
import type { Json } from "../../json/value.js";

// This notices edits; it is no defence against forgery. Loading node:crypto would slow every command.

let low = 0;
let high = 0;

/**
 * Sixteen hex digits that depend on what a value means and not on how it is spelled, since the tools that
 * re-save a file escape text, print numbers and order fields each in their own way.
 */
export function fingerprint(json: string): string {
  low = high = 0;
  try {
    addValue(parseJson(json), 0);
  } catch {
    // Valid JSON gets here by nesting too deep to walk. Anything else must not reach the file.
    JSON.parse(json);
    low = high = 0;
    addLeaf(json, 0);
  }
  return hex(low) + hex(high);
}

export const shortFingerprint = (text: string): string => hex(hashText(text, 0));

export const hex = (word: number): string => (word >>> 0).toString(16).padStart(8, "0");

/** Each leaf is hashed with its place and the hashes are summed, so the order of fields has no effect. */
function addValue(value: Json, place: number): void {
  if (typeof value === "string") addLeaf(value, place);
  else if (typeof value !== "object" || value === null) addLeaf(String(value), place + 1);
  else if (Array.isArray(value)) {
    addLeaf("[", place + 1);
    for (let at = 0; at < value.length; at++) addValue(value[at] as Json, stir(stir(place + 2) + at));
  } else {
    addLeaf("{", place + 1);
    for (const name in value) addValue(value[name] as Json, hashText(name, place));
  }
}

function addLeaf(text: string, place: number): void {
  let a = stir(place + 3);
  let b = stir(~place);
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    a = step(a, code, 0x9e3779b1);
    b = step(b, code, 0x85ebca77);
  }
  low = (low + stir(a)) | 0;
  high = (high + stir(b)) | 0;
}

function hashText(text: string, seed: number): number {
  let hash = stir(seed + 4);
  for (let at = 0; at < text.length; at++) hash = step(hash, text.charCodeAt(at), 0xc2b2ae3d);
  return stir(hash);
}

function step(hash: number, code: number, factor: number): number {
  const product = Math.imul(hash ^ code, factor);
  return product ^ (product >>> 15);
}

const stir = (word: number) => step(step(word, word >>> 16, 0x7feb352d), 0x5bd1, 0x846ca68b);
