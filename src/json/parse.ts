import { printParseErrorCode, visit } from "jsonc-parser";
import { MemorySyncError } from "../errors.js";
import { limits } from "../limits.js";
import { type Json, type JsonObject, setField } from "./value.js";

// The digits come first and are spelt out, so that the engine can skip ahead, which is five times as fast.
const sixteenDigitNumber = new RegExp(String.raw`${"\\d".repeat(16)}(?<=(?:^|[\s:,[])-?\d{16})`);

/** A match inside a string only costs time. */
export const mayHoldBigInteger = (text: string): boolean => sixteenDigitNumber.test(text);

/** Parses JSON that the store or this program wrote. Integers past 2^53 come back as `bigint`. */
export function parseJson<T = Json>(text: string): T {
  return (mayHoldBigInteger(text) ? parseExactly(text, "The stored value", Infinity) : JSON.parse(text)) as T;
}

/**
 * Parses JSON from a person or an agent. It refuses what `JSON.parse` would quietly drop (a repeated
 * field) and says where a mistake is. `subject` starts the error message: "The value", "config.json".
 */
export function parseUserJson(text: string, subject: string): Json {
  const clean = text.charCodeAt(0) === 0xfeff ? text.slice(1) : text;
  const { depth, containers } = shapeOf(clean);
  if (containers > limits.jsonContainers) {
    const message = `${subject} holds over ${limits.jsonContainers} objects and arrays. Split it up.`;
    throw new MemorySyncError("too_large", message);
  }
  if (depth <= deepestInput && !mayHoldBigInteger(clean)) {
    try {
      const value: Json = JSON.parse(clean);
      if (countFields(value) === countFieldNames(clean)) return value;
    } catch {
      // The exact parser finds the position, which the built-in one does not always give.
    }
  }
  return parseExactly(clean, subject, deepestInput);
}

// Room for an operation's input around a value that is itself at the limit.
const deepestInput = limits.nesting + 8;

/** Comes first, because the built-in parser would build millions of levels or objects before anyone could object. */
function shapeOf(text: string): { depth: number; containers: number } {
  let depth = 0;
  let containers = 0;
  for (let at = 0; at < text.length && depth <= deepestInput; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22) at = endOfString(text, at);
    else if ((code | 0x20) === 0x7d) depth--;
    else if ((code | 0x20) === 0x7b) {
      depth++;
      containers++;
    }
  }
  return { depth, containers };
}

export function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === 0x5c) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

function countFieldNames(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22) at = endOfString(text, at);
    else if (code === 0x3a) count++;
  }
  return count;
}

function countFields(value: Json): number {
  if (typeof value !== "object" || value === null) return 0;
  const children = Array.isArray(value) ? value : Object.values(value);
  let count = Array.isArray(value) ? 0 : children.length;
  for (const child of children) count += countFields(child);
  return count;
}

/** The slips that people and models make most, by the text at the mistake. */
function likelyCause(text: string, offset: number): string {
  const [before, rest] = [text.slice(0, offset).trimEnd(), text.slice(offset, offset + 12)];
  if (rest === "") return before === "" ? " It is empty." : " It may have been cut off.";
  if (before.endsWith(",") && /^[}\]]/.test(rest)) return " Remove the comma before that.";
  if (rest.startsWith("```")) return " Remove the Markdown fence.";
  if (/^(\/[/*]|#)/.test(rest)) return " JSON has no comments.";
  if (/^(-?Infinity|NaN)/.test(rest)) return " JSON has no NaN or Infinity.";
  if (/^(True|False|None)\b/.test(rest)) return " JSON writes true, false and null.";
  return /^['‘“]/.test(rest) ? " JSON takes straight double quotes." : "";
}

function parseExactly(text: string, subject: string, deepest: number): Json {
  const root: Json[] = [];
  const open: (Json[] | JsonObject)[] = [root];
  let field = "";
  const refuse = (problem: string, offset: number, line: number, column: number): never => {
    const near = JSON.stringify(text.slice(offset, offset + 12));
    const place = `line ${line + 1}, column ${column + 1}${offset < text.length ? `, at ${near}` : ", at its end"}`;
    const message = `${subject} is not valid JSON: ${problem} (${place}).${likelyCause(text, offset)}`;
    throw new MemorySyncError("invalid", message, { issues: [{ path: "", message }] });
  };
  const add = (value: Json) => {
    const parent = open[open.length - 1] as Json[] | JsonObject;
    if (Array.isArray(parent)) parent.push(value);
    else if (field === "__proto__") setField(parent, field, value);
    else parent[field] = value;
  };
  const begin = (container: Json[] | JsonObject) => {
    add(container);
    if (open.push(container) > deepest + 1) {
      throw new MemorySyncError("too_large", `${subject} nests deeper than ${limits.nesting} levels. Flatten it.`);
    }
  };
  visit(
    text,
    {
      onObjectBegin: () => begin({}),
      onArrayBegin: () => begin([]),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty(name, offset, _length, line, column) {
        if (Object.hasOwn(open[open.length - 1] as JsonObject, name)) {
          refuse(`the field ${JSON.stringify(name)} appears twice`, offset, line, column);
        }
        field = name;
      },
      onLiteralValue(value: Json, offset, length) {
        const digits = typeof value === "number" && !Number.isSafeInteger(value) && text.slice(offset, offset + length);
        add(digits && /^-?\d{1,4000}$/.test(digits) ? BigInt(digits) : value);
      },
      onError(code, offset, _length, line, column) {
        refuse(
          printParseErrorCode(code)
            .replace(/\B[A-Z]/g, " $&")
            .toLowerCase(),
          offset,
          line,
          column,
        );
      },
    },
    { disallowComments: true },
  );
  return root[0] as Json;
}
