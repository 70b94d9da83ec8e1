// What a tool stores must be exactly what the model meant.
import { invalid, messageOf } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { formatPath } from "../../json/value.js";
import { limits } from "../../limits.js";
import { type Arguments, opensContainer } from "./normalise.js";

/**
 * A value to store may be of any type, so only the text of an object or array is taken as one: "7" and "true"
 * stay text. The reply must say so, in `notes`.
 */
export function decodeStoredValue(input: Arguments, notes: string[]): void {
  if (typeof input.value !== "string" || !opensContainer.test(input.value)) return;
  try {
    input.value = parseUserJson(input.value, "value");
    notes.push(
      "value was JSON text, and is stored as the data in it. To store the text itself, quote it in value_json.",
    );
  } catch (error) {
    if (input.schema !== undefined) throw error;
    notes.push(`${messageOf(error)} It is stored as text.`);
  }
}

// From here up, JSON writers use an exponent, so the number was never meant as exact digits.
const FIRST_FLOAT = 1e21;

/** The path of a whole number that a host may have read as a float, which rounds it. */
function findRounded(value: unknown, depth: number): (string | number)[] | undefined {
  // Digits that no float prints as have not been through one.
  if (typeof value === "bigint")
    return String(Number(value)) === String(value) ? findRounded(Number(value), depth) : undefined;
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < FIRST_FLOAT ? [] : undefined;
  }
  if (typeof value !== "object" || value === null || depth > limits.nesting) return undefined;
  for (const name in value) {
    const path = findRounded((value as Arguments)[name], depth + 1);
    if (path) return [Array.isArray(value) ? Number(name) : name, ...path];
  }
  return undefined;
}

export function refuseRoundedIntegers(input: Arguments): void {
  const found = findRounded(input, 0);
  if (!found) return;
  const path = formatPath(found);
  const fix = found[0] === "value" ? "Send the value as JSON text, in value_json." : "Send it as text.";
  const message = `${path} is an integer past 2^53, which may have lost digits on its way here. ${fix}`;
  throw invalid("Nothing was stored", [{ path, message }]);
}
