import { visit } from "jsonc-parser";

/** As Python's `repr`: always a point or an exponent, and the exponent in two digits at least. */
function pythonFloat(value: number): string {
  const [digits, exponent] = value.toExponential().split("e") as [string, string];
  if (Number(exponent) < -4 || Number(exponent) >= 16) return `${digits}e${exponent.replace(/(?<=^.)\d$/, "0$&")}`;
  if (Object.is(value, -0)) return "-0.0";
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function pythonNumber(written: string): string {
  if (/^-?\d+$/.test(written)) return written === "-0" ? "0" : written;
  return Number.isFinite(Number(written)) ? pythonFloat(Number(written)) : written;
}

const pythonString = (text: string) =>
  JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** JSON text as `json.dumps(json.loads(text), indent=2)` gives it. */
export function pythonJson(text: string): string {
  let output = "";
  let depth = 0;
  // Held back, so that an empty object or list stays on one line.
  let lineBreak = "";
  const add = (part: string) => {
    output += lineBreak + part;
    lineBreak = "";
  };
  const newLine = () => `\n${"  ".repeat(depth)}`;
  const open = (bracket: string) => () => {
    add(bracket);
    depth++;
    lineBreak = newLine();
  };
  const close = (bracket: string) => () => {
    depth--;
    lineBreak = lineBreak ? "" : newLine();
    add(bracket);
  };
  visit(text, {
    onObjectBegin: open("{"),
    onArrayBegin: open("["),
    onObjectEnd: close("}"),
    onArrayEnd: close("]"),
    onObjectProperty: (name) => add(pythonString(name)),
    onSeparator: (separator) => add(separator === ":" ? ": " : `,${newLine()}`),
    onLiteralValue(value, offset, length) {
      if (typeof value === "number") add(pythonNumber(text.slice(offset, offset + length)));
      else add(typeof value === "string" ? pythonString(value) : String(value));
    },
  });
  return output;
}
