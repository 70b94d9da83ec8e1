// What a timeline is made of. Events are stored as they are shown, but for their time and what became of a finding.
import type { JsonObject } from "../../json/value.js";
import * as out from "../../schemas/output.js";
import { type Records, recordSchemas } from "../../schemas/records.js";
import { Retirement } from "../findings/retirement.js";

export const Usage = out.object({ tokens: out.integer, cost_usd: out.number }, "Usage");
export type Usage = out.Type<typeof Usage>;

export const Branch = out.object({ name: out.string, commit: out.string }, "Branch");
export type Branch = out.Type<typeof Branch>;

// Only what every format has checked: a record from format 1 may use a newer field's name for something else.
const recordOf = <Name extends "builder_output" | "audit_report" | "research_finding">(name: Name, title: string) => {
  const { usage: _, ...properties } = { usage: undefined, ...recordSchemas[name].properties };
  return out.typed<Records[Name]>({ ...recordSchemas[name], title, properties });
};
export const Output = recordOf("builder_output", "BuilderOutput");
export const Audit = recordOf("audit_report", "AuditReport");
export const Finding = recordOf("research_finding", "ResearchFinding");
export const AuditFindings = out.typed<Records["audit_report"]["findings"]>(
  recordSchemas.audit_report.properties.findings,
);

const fields = out.typed<JsonObject>({ type: "object" });

export const TimelineEvent = out.object(
  {
    timestamp: out.time,
    event: out.literal(
      ...(["assigned", "changed", "edited", "ready", "waiting", "claimed", "review_claimed", "lapsed"] as const),
      ...(["taken_over", "progress", "blocked", "answered", "note", "output", "finding", "submitted"] as const),
      ...(["audit", "conflict", "reopened", "escalated", "completed", "failed", "attempt_failed"] as const),
      ...(["released", "cancelled", "retried"] as const),
    ),
    agent: out.string,
    attempt: out.optional(out.integer),
    from: out.optional(out.noted(out.string, "On a takeover: the holder that was replaced")),
    message: out.optional(out.string),
    last_report: out.optional(out.noted(out.string, "On the end of an attempt: what its holder last said")),
    progress_pct: out.optional(out.number),
    blockers: out.optional(out.strings),
    artifacts: out.optional(out.strings),
    output: out.optional(Output),
    audit: out.optional(Audit),
    finding: out.optional(Finding),
    retired: out.optional(out.noted(out.boolean, "The finding has since been retired or superseded")),
    retirement: out.optional(Retirement),
    branch: out.optional(Branch),
    old: out.optional(out.noted(fields, "On an edit: each changed field as it was, null if it was absent")),
    new: out.optional(fields),
    extra: out.optional(out.noted(fields, "The fields of an update that the task has no place for")),
  },
  "TimelineEvent",
);
export type TimelineEvent = out.Type<typeof TimelineEvent>;

export type TaskEvent = Omit<TimelineEvent, "timestamp" | "retired" | "retirement"> & { time: number };
