import { toolName } from "../../briefing/tool-calls.js";
import type { MemorySyncError } from "../../errors.js";
import { escaped, invisible } from "../../text/invisible.js";
import { safeSlice } from "../../text/safe-slice.js";
import { REPLY_CHARACTERS } from "./cutting.js";

// The first branch passes over quoted text, which is the caller's own.
const operationMention =
  /"(?:[^"\\]|\\.)*"|\b(task[ .](?:assign|claim|update|output|audit|show|list|release|cancel|retry)|mail[ .](?:inbox|ack))\b/g;

function asTool(mention: string): string {
  const [group, verb] = mention.split(/[ .]/) as [string, string];
  if (["release", "cancel", "retry"].includes(verb)) return `${toolName("task.manage")} (action ${verb})`;
  return toolName(`${group}.${verb === "list" ? "show" : verb}`);
}

/** The operation's own message, naming tools where it named commands. */
export function errorText({ code, message }: MemorySyncError, tool: string): string {
  const text = safeSlice(message, 0, REPLY_CHARACTERS)
    .replace(invisible, (found) => (found === "\n" ? found : escaped(found)))
    .replace(/^The input to \S+/, `The input to ${tool}`)
    .replace(operationMention, (whole, mention?: string) => (mention ? asTool(mention) : whole));
  return `Error (${code}): ${text}${code === "invalid" ? `\nFix that and call ${tool} again.` : ""}`;
}
