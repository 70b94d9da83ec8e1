import { listThreads, ThreadSummary } from "../fleet/mail/threads.js";
import * as out from "../schemas/output.js";
import { cursor, limit, operation } from "./operation.js";

export const threadOperations = {
  "mail.threads": operation({
    summary: "List conversations, the latest first, each with its counts and its highest priority.",
    access: "read",
    input: { type: "object", properties: { limit: { ...limit(50), maximum: 1000 }, cursor } },
    output: out.object({ threads: out.array(ThreadSummary), cursor: out.nullable(out.string) }),
    run: (call, input) => listThreads(call, input.limit ?? 50, input.cursor),
  }),
};
