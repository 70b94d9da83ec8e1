import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";

/** Another program's settings, which may have comments, or be empty. An error never quotes them, as they hold secrets. */
export function parseWithComments(text: string, subject: string): unknown {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowEmptyContent: true });
  if (!errors[0]) return value;
  const line = text.slice(0, errors[0].offset).split("\n").length;
  throw new Error(`${subject} is not valid JSON: ${printParseErrorCode(errors[0].error)} at line ${line}.`);
}
