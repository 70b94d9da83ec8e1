import type { Static } from "typebox";
import { limits } from "../limits.js";

// Plain JSON Schema, so that loading it costs nothing. The static types below are derived from it.

const text = <const About extends string>(description: About) => ({ type: "string", description }) as const;
const id = <const About extends string>(description: About) => ({ ...text(description), minLength: 1 }) as const;
const texts = <const About extends string>(description: About) =>
  ({ type: "array", items: { type: "string" }, description }) as const;
const ids = <const About extends string>(description: About) =>
  ({ type: "array", items: { type: "string", minLength: 1 }, description }) as const;
const count = { type: "integer", minimum: 0 } as const;
const share = { type: "number", minimum: 0, maximum: 1 } as const;
const timestamp = { type: "string", format: "iso-8601", description: "When the record was made" } as const;
const attempt = { type: "integer", minimum: 1, description: "The number that the claim returned" } as const;
const seconds = <const About extends string>(description: About) =>
  ({ type: "number", exclusiveMinimum: 0, maximum: limits.durationSeconds, "x-duration": true, description }) as const;

export const usageSchema = {
  type: "object",
  description: "What was spent since the last report",
  properties: {
    tokens: { ...count, maximum: limits.usage.tokens },
    cost_usd: { type: "number", minimum: 0, maximum: limits.usage.usd },
  },
} as const;

const task_assignment = {
  type: "object",
  description: "Work for an agent. Writing one makes a claimable task.",
  required: ["task_id", "assigned_by", "assigned_to", "priority", "title", "description"],
  properties: {
    task_id: id("Names the task"),
    assigned_by: id("The agent that assigns it"),
    assigned_to: id("A known agent or role"),
    priority: { type: "string", enum: ["critical", "high", "normal", "low"], description: "Higher is claimed first" },
    title: text("One line"),
    description: text("What to do"),
    context_keys: ids("Keys whose values come with the claim"),
    deadline: { type: ["string", "null"], format: "iso-8601", description: "When it is due" },
    dependencies: ids("Tasks that must complete first"),
    review_by: {
      type: ["string", "array"],
      minLength: 1,
      items: { type: "string", minLength: 1 },
      maxItems: limits.reviewStages,
      description: "The agent or role that must pass the work, or several, in order",
    },
    max_attempts: { type: "integer", minimum: 1, description: "Most attempts that may go wrong (default 3)" },
    not_before: { type: ["string", "null"], format: "iso-8601", description: "It waits until then" },
    repeat: {
      ...seconds("A cron expression, or seconds between runs"),
      type: ["string", "number"],
      minLength: 1,
      maxLength: 500,
    },
    timezone: id("The zone of repeat, as in Europe/Paris (default: the assigner's)"),
    timeout: seconds("Seconds that one attempt may take"),
    parent: id("The task that waits for this one"),
  },
} as const;

const status_update = {
  type: "object",
  description: "Progress on a task. Writing one moves the task.",
  required: ["task_id", "agent_id", "status", "progress_pct", "message"],
  properties: {
    task_id: id("The task"),
    agent_id: id("The agent that reports"),
    status: { type: "string", enum: ["in_progress", "blocked", "completed", "failed"], description: "Where it stands" },
    progress_pct: {
      type: "number",
      anyOf: [{ minimum: 0, maximum: 100 }, { const: -1 }],
      description: "0 to 100, or -1 for unknown",
    },
    message: text("The status or result, in words"),
    blockers: texts("What stands in the way; none once completed"),
    artifacts: texts("Paths of files produced"),
    retry_after: {
      type: "number",
      minimum: 0,
      maximum: limits.durationSeconds,
      "x-duration": true,
      description: "With failed: spend an attempt, and try again after this many seconds",
    },
    usage: usageSchema,
    timestamp,
    attempt,
  },
} as const;

const coordination_message = {
  type: "object",
  description: "Mail between agents. Writing one delivers it.",
  required: ["message_id", "sender", "recipient", "subject", "body"],
  properties: {
    message_id: id("Names the message"),
    sender: id("The agent that sends it"),
    recipient: id("A known agent, a role, or *broadcast*"),
    subject: text("One line"),
    body: text("The message"),
    priority: { type: "string", enum: ["normal", "high", "critical"], description: "Higher comes first in an inbox" },
    reply_to: { type: ["string", "null"], minLength: 1, description: "The message_id that this answers" },
    timestamp,
    task_id: id("The task that it is about"),
  },
} as const;

const research_finding = {
  type: "object",
  description: "Something learned, with its sources.",
  required: ["topic", "summary", "confidence", "sources"],
  properties: {
    topic: text("What it is about"),
    summary: text("What was found"),
    confidence: { ...share, description: "0 to 1" },
    sources: {
      type: "array",
      description: "Where it comes from",
      items: {
        type: "object",
        required: ["url"],
        properties: {
          url: id("Its address"),
          title: text("Its title"),
          relevance: { ...share, description: "0 to 1" },
        },
      },
    },
    tags: texts("Keywords"),
    timestamp,
    task_id: id("The task that it came from"),
  },
} as const;

const builder_output = {
  type: "object",
  description: "What was built. Writing one attaches it to the task.",
  required: ["task_id", "language", "files"],
  properties: {
    task_id: id("The task"),
    language: text("The main language"),
    files: {
      type: "array",
      description: "The files built",
      items: {
        type: "object",
        required: ["path"],
        properties: { path: id("Its path"), purpose: text("What it is for"), lines: count },
      },
    },
    test_results: {
      type: "object",
      description: "Counts of tests",
      properties: { passed: count, failed: count, skipped: count },
    },
    dependencies: texts("Packages that it needs"),
    timestamp,
    attempt,
  },
} as const;

const audit_report = {
  type: "object",
  description: "A review of a task. Writing one completes the task or sends it back.",
  required: ["task_id", "reviewed_by", "verdict", "findings", "overall_score"],
  properties: {
    task_id: id("The task"),
    reviewed_by: id("The agent that reviews"),
    verdict: { type: "string", enum: ["pass", "pass_with_warnings", "fail"], description: "fail reopens the task" },
    findings: {
      type: "array",
      description: "What the review found",
      items: {
        type: "object",
        required: ["severity"],
        properties: {
          severity: { type: "string", enum: ["critical", "high", "medium", "low", "info"] },
          category: { type: "string", enum: ["security", "quality", "compliance", "style"] },
          description: text("The problem"),
          location: text("file:line, or a reference"),
          recommendation: text("The fix"),
        },
      },
    },
    overall_score: { type: "number", minimum: 0, maximum: 100, description: "0 to 100" },
    usage: usageSchema,
    timestamp,
    attempt,
  },
} as const;

/** The six built-in record types, at version 1.1. */
export const recordSchemas = {
  task_assignment,
  status_update,
  coordination_message,
  research_finding,
  builder_output,
  audit_report,
} as const;

export type RecordName = keyof typeof recordSchemas;
export type Records = { [Name in RecordName]: Static<(typeof recordSchemas)[Name]> };

export type TaskAssignment = Records["task_assignment"];
export type StatusUpdate = Records["status_update"];
export type CoordinationMessage = Records["coordination_message"];
export type ResearchFinding = Records["research_finding"];
export type BuilderOutput = Records["builder_output"];
export type AuditReport = Records["audit_report"];

export const isRecordName = (name: string): name is RecordName => Object.hasOwn(recordSchemas, name);

/** The field of each record that names who made it. */
export const authorFields: Partial<Record<string, string>> = {
  task_assignment: "assigned_by",
  status_update: "agent_id",
  coordination_message: "sender",
  audit_report: "reviewed_by",
};

export const BROADCAST = "*broadcast*";
