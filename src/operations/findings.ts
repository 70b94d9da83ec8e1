import { actions } from "../fleet/apply-records.js";
import { latestFindings } from "../fleet/findings/latest-findings.js";
import { stringifyJson } from "../json/stringify.js";
import { transact } from "../memory/calls/transact.js";
import { formatTime } from "../time/iso.js";
import { limit, operation } from "./operation.js";
import {
  checkDraft,
  draftRecord,
  fill,
  newId,
  type RecordInput,
  recordInput,
  recordOperation,
} from "./record-operation.js";

export const findingOperations = {
  "finding.share": recordOperation({
    summary: "Share a research finding, under a new key, for others to search.",
    input: recordInput("research_finding", []),
    async run(call, input: RecordInput<"research_finding", never>) {
      const draft = draftRecord(input);
      const now = formatTime(Date.now());
      fill(draft, "timestamp", () => now);
      // The time comes first, so that listing the keys lists the findings in order.
      const key = `findings/${now.replace(/\D/g, "")}-${newId().slice(0, 8)}`;
      const { result, revision } = await transact(call, async (tx) => {
        const { record, warnings } = await checkDraft(call, tx, "research_finding", draft);
        await actions.research_finding(call, tx, record);
        const value = stringifyJson({ type: "research_finding", version: 1, data: record });
        tx.write({ key, value, type: "research_finding" });
        return { key, warnings };
      });
      return { ...result, revision };
    },
  }),

  "finding.list": operation({
    summary: "List research findings, newest first.",
    access: "read",
    input: { type: "object", properties: { limit: limit(100) } },
    run: (call, input) => latestFindings(call, input.limit ?? 100),
  }),
};
