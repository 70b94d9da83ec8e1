import { asToolCalls } from "../../briefing/wording.js";
import type { MemorySyncError, NextStep } from "../../errors.js";
import { escaped, replaceInvisible } from "../../text/invisible.js";
import { safeSlice } from "../../text/safe-slice.js";
import { REPLY_CHARACTERS } from "./cutting.js";
import { type ToolDefinition, toolDefinitions } from "./definitions.js";

/** Those of these steps that a model can take, as tool calls. */
export const callsFor = (steps: NextStep[], tools: readonly ToolDefinition[]): string[] =>
  steps
    .filter(({ operation }) => tools.some(({ offers }) => offers.some((name) => name === operation)))
    .map(({ operation, input }) => asToolCalls.call(operation, input));

export function errorText(
  { code, message, details }: MemorySyncError,
  tool: string,
  tools: readonly ToolDefinition[] = toolDefinitions,
): string {
  const text = replaceInvisible(safeSlice(message, 0, REPLY_CHARACTERS), (it) => (it === "\n" ? it : escaped(it)));
  return [
    `Error (${code}): ${text}`,
    ...(code === "invalid" ? [`Fix that and call ${tool} again.`] : []),
    ...callsFor(details.next ?? [], tools).map((call) => `Next: ${call}`),
  ].join("\n");
}
