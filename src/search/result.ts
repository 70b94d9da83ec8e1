import { taskStates } from "../fleet/tasks/task.js";
import * as out from "../schemas/output.js";

const common = out.object({
  title: out.string,
  snippet: out.string,
  agent_id: out.noted(out.string, "Who wrote the key last, assigned the task or sent the message"),
  timestamp: out.time,
  partial: out.optional(out.noted(out.literal(true), "It lacks some of the query's telling words")),
});

export const SearchResult = out.union(
  out.extend(common, { kind: out.literal("key"), key: out.string, schema: out.optional(out.string) }, "KeyResult"),
  out.extend(
    common,
    { kind: out.literal("finding"), key: out.string, confidence: out.number, tags: out.strings },
    "FindingResult",
  ),
  out.extend(common, { kind: out.literal("task"), id: out.string, state: out.literal(...taskStates) }, "FoundTask"),
  out.extend(common, { kind: out.literal("message"), id: out.string }, "MessageResult"),
);
export type SearchResult = out.Type<typeof SearchResult>;

export const SearchReply = out.object({
  results: out.array(SearchResult),
  more: out.boolean,
  corrected: out.optional(
    out.noted(out.record(out.string), "Each word that is nowhere, with the spelling used for it"),
  ),
  notice: out.optional(out.noted(out.string, "Why the model that the settings ask for had no part in the answer")),
  hint: out.optional(out.noted(out.string, "With no results: what to try")),
});
export type SearchReply = out.Type<typeof SearchReply>;
