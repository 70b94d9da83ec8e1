import { MemorySyncError } from "../errors.js";

/** `${NAME}`, `${env:NAME}` or opencode's `{env:NAME}` anywhere, or `$NAME` or `%NAME%` as a whole part of a path. */
const variable = /\$\{\w[^{}]*\}|\{env:\w+\}|(?<=^|[\\/])(?:\$[A-Z_][A-Z\d_]+|%[A-Za-z_]\w+%)(?=$|[\\/])/;

/** Hosts pass on a variable that they do not know as it is written, and it would then name a new, empty store. */
export function refuseUnexpanded(text: string | undefined, subject: string): void {
  const [found] = variable.exec(text ?? "") ?? [];
  if (!found) return;
  throw new MemorySyncError("usage", `${subject} holds ${found}, a variable that was not expanded. Write its value.`);
}
