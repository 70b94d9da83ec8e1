import { limits } from "../limits.js";
import * as out from "../schemas/output.js";
import { SearchReply } from "../search/result.js";
import { limit, name, noInput, operation } from "./operation.js";

const searching = () => import("../search/search.js");

export const searchOperations = {
  search: operation({
    summary: "Find the keys, findings, tasks and mail that best answer a question.",
    access: "read",
    positional: ["query"],
    input: {
      type: "object",
      required: ["query"],
      properties: {
        query: { ...name("A question or a few words"), maxLength: limits.searchCharacters },
        match: { type: "string", enum: ["any", "all"], description: "all: only what holds every word" },
        type: name("key, finding, task, message, or a record type"),
        by: name("Only what this agent wrote, assigned or sent"),
        tag: name("Only values with this among their tags"),
        min_confidence: { type: "number", minimum: 0, maximum: 1, description: "Only findings at least this sure" },
        limit: limit(10),
      },
    },
    output: SearchReply,
    run: async (call, input) => (await searching()).search(call, input),
  }),

  index: operation({
    summary: "Build the search index, with its vectors if the settings name a model, and wait for it.",
    access: "admin",
    input: noInput,
    output: out.object({
      documents: out.noted(out.integer, "How many entries the index holds"),
      embedded: out.noted(out.integer, "How many of them this call gave to the model"),
      model: out.nullable(out.string),
    }),
    run: async (call) => (await searching()).buildIndex(call),
  }),
};
