import { countPending, MOST_PENDING } from "../briefing/pending.js";
import { Briefing } from "../briefing/result.js";
import { caughtUp } from "../fleet/tasks/changes/due.js";
import { agentOf } from "../memory/calls/call.js";
import * as out from "../schemas/output.js";
import { integer, name, noInput, operation, text } from "./operation.js";

const DEFAULT_TOKENS = 2000;
/** Room to say that more was left out. */
const FEWEST_TOKENS = 30;

export const briefOperations = {
  brief: operation({
    summary:
      "All that an agent needs to start: what it holds and can claim, its inputs, its mail, and what to do next.",
    access: "read",
    positional: ["task_id"],
    input: {
      type: "object",
      properties: {
        max_tokens: integer(`The most that it may take (default ${DEFAULT_TOKENS})`, FEWEST_TOKENS),
        task_id: name("This task in place of all others"),
        wording: {
          type: "string",
          enum: ["commands", "tools"],
          description: "How to word next steps (default commands)",
        },
        program: name("The words that start each command (default memory-sync)"),
        store_flags: { type: "array", items: text("A word"), description: "Words that end each command" },
      },
    },
    output: Briefing,
    async run(call, { max_tokens = DEFAULT_TOKENS, ...request }) {
      return (await import("../briefing/brief.js")).brief(call, { ...request, max_tokens });
    },
  }),

  pending: operation({
    summary: `Count your unread mail and the tasks that you could claim, up to ${MOST_PENDING} of each.`,
    access: "read",
    input: noInput,
    output: out.object({ mail: out.integer, claimable: out.integer }),
    run: (call) => caughtUp(call, () => countPending(call.engine, agentOf(call))),
  }),
};
