import { limits } from "../limits.js";
import { limit, name, operation } from "./operation.js";

export const searchOperations = {
  search: operation({
    summary: "Find keys, findings, tasks and mail that hold every word, best first.",
    access: "read",
    positional: ["query"],
    input: {
      type: "object",
      required: ["query"],
      properties: {
        query: { ...name("A few words, in any language"), maxLength: limits.searchCharacters },
        type: name("key, finding, task, message, or a record type"),
        by: name("Only what this agent wrote, assigned or sent"),
        tag: name("Only values with this among their tags"),
        min_confidence: { type: "number", minimum: 0, maximum: 1, description: "Only findings at least this sure" },
        limit: limit(10),
      },
    },
    async run(call, input) {
      const { search } = await import("../search/search.js");
      return search(call, input);
    },
  }),
};
