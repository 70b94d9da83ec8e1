import { invalid } from "../errors.js";
import { ListedFinding, latestFindings } from "../fleet/findings/latest-findings.js";
import { limits } from "../limits.js";
import type { Call } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import * as out from "../schemas/output.js";
import { recordSchemas } from "../schemas/records.js";
import { formatTime } from "../time/iso.js";
import { flag, limit, name, operation } from "./operation.js";
import { checkDraft, draftRecord, fill, type RecordInput, recordInput, recordOperation } from "./record-operation.js";

const supersedesField = {
  type: "array",
  items: { type: "string", minLength: 1 },
  maxItems: limits.supersededFindings,
  description: "Keys of findings that this corrects, which are retired",
} as const;

const Similar = out.object(
  { key: out.string, topic: out.string, summary: out.string, confidence: out.number, agent_id: out.string },
  "SimilarFinding",
);

const MOST_SIMILAR = 3;

const likeness = () => import("../search/similar-findings.js");

/** The record's own schema lets any other field through, and a misspelt `supersedes` would leave a wrong finding standing. */
async function checkExtraFields(fields: Record<string, unknown>): Promise<void> {
  const others = Object.keys(fields).filter(
    (field) => !Object.hasOwn(recordSchemas.research_finding.properties, field),
  );
  if (others.length === 0) return;
  const [{ explain }, { isSlipFor }] = await Promise.all([
    import("../schemas/explain.js"),
    import("../schemas/nearest.js"),
  ]);
  const issues = explain({ type: "object", properties: { supersedes: supersedesField } }, fields);
  for (const path of others) {
    if (path === "retirement") {
      issues.push({ path, message: "retirement is set when a finding is retired or superseded. Leave it out." });
    } else if (path !== "supersedes" && isSlipFor(path, "supersedes")) {
      issues.push({ path, message: `${path} is not a field. Did you mean "supersedes"?`, suggestion: "supersedes" });
    }
  }
  if (issues.length > 0) throw invalid("The input to finding.share is not valid", issues);
}

export const findingOperations = {
  "finding.share": recordOperation({
    summary: "Share a research finding, under a new key, for others to search.",
    input: recordInput("research_finding", [], { supersedes: supersedesField }),
    output: out.object({
      key: out.string,
      revision: out.integer,
      existed: out.noted(out.boolean, "A finding already said this, and the key is its own"),
      superseded: out.noted(out.strings, "The findings that this call retired"),
      similar: out.noted(out.array(Similar), "Close findings that still stand"),
      warnings: out.strings,
    }),
    async run(call: Call, input: RecordInput<"research_finding", never> & { supersedes?: string[] }) {
      const draft = draftRecord(input);
      fill(draft, "timestamp", () => formatTime(Date.now()));
      await checkExtraFields(draft.fields);
      const supersedes = [...new Set(draft.fields.supersedes as string[] | undefined)];
      delete draft.fields.supersedes;
      const [{ share }, { copiesIn, findingsLike }] = await Promise.all([
        import("../fleet/findings/share.js"),
        likeness(),
      ]);
      const { result, revision } = await transact(call, async (tx) => {
        const { record, warnings } = await checkDraft(call, tx, "research_finding", draft);
        const like = await findingsLike(call, record);
        const shared = await share(call, tx, record, { supersedes, copies: like.copies, findCopies: copiesIn(call) });
        const similar = like.similar.filter(({ key }) => !shared.superseded.includes(key)).slice(0, MOST_SIMILAR);
        return { ...shared, similar, warnings: [...warnings, ...shared.warnings] };
      });
      return { ...result, revision: result.revision ?? revision };
    },
  }),

  "finding.retire": operation({
    summary: "Retire a finding that is no longer true. It keeps its history, and leaves search and briefings.",
    access: "agent",
    positional: ["key", "reason"],
    input: {
      type: "object",
      required: ["key", "reason"],
      properties: { key: name("The finding's key"), reason: name("Why it no longer holds") },
    },
    output: out.object({
      key: out.string,
      revision: out.integer,
      retired: out.noted(out.strings, "The finding and its copies; none if it was already retired"),
      warnings: out.strings,
    }),
    async run(call, { key, reason }) {
      const [{ describeRetirement, namedFindings, retire }, { copiesIn }] = await Promise.all([
        import("../fleet/findings/retire.js"),
        likeness(),
      ]);
      const { result, revision } = await transact(call, async (tx) => {
        const named = await namedFindings(call, tx, [key], "key");
        const earlier = named.find(({ retirement }) => retirement);
        if (earlier) {
          return { retired: [], warnings: [`${describeRetirement(earlier)}.`], revision: earlier.entry.revision };
        }
        return { retired: await retire(tx, named, { reason, superseded_by: null }, copiesIn(call)), warnings: [] };
      });
      return { key, ...result, revision: result.revision ?? revision };
    },
  }),

  "finding.list": operation({
    summary: "List research findings, newest first.",
    access: "read",
    input: { type: "object", properties: { limit: limit(100), retired: flag("Include retired and superseded ones") } },
    output: out.object({ findings: out.array(ListedFinding), more: out.boolean }),
    run: (call, input) => latestFindings(call, input.limit ?? 100, input.retired ?? false),
  }),
};
