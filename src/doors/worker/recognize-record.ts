// Which JSON on a command's stdout is meant as a record. Whether it is a valid one is for the store to say.
import { isObject } from "../../json/value.js";
import { isSlipFor } from "../../schemas/nearest.js";
import { type RecordName, recordSchemas } from "../../schemas/records.js";

export interface PrintedRecord {
  name: RecordName;
  /** It names its type, as opposed to being bare JSON that looks like one. */
  isNamed: boolean;
  /** As it goes to the store: in its envelope, if it had one. */
  value: Record<string, unknown>;
  fields: Record<string, unknown>;
}

const names = Object.keys(recordSchemas) as RecordName[];

/** Any one of these sets of fields marks a bare object as that record. The first match wins. */
const telltales: [RecordName, ...string[]][] = [
  ["audit_report", "verdict"],
  ["audit_report", "findings", "overall_score"],
  ["status_update", "progress_pct"],
  ["status_update", "status", "task_id"],
  ["status_update", "status", "agent_id"],
  ["builder_output", "files", "language"],
  ["builder_output", "files", "task_id"],
  ["research_finding", "topic", "summary"],
  ["research_finding", "confidence", "sources"],
  ["coordination_message", "recipient", "subject"],
  ["coordination_message", "recipient", "body"],
  ["task_assignment", "assigned_to", "title"],
];

/** `status` is a common word, so alone it counts only with one of our values, or with no foreign field beside it. */
function isBareStatus(value: Record<string, unknown>): boolean {
  const { properties } = recordSchemas.status_update;
  if (typeof value.status !== "string") return false;
  const isOurs = (properties.status.enum as readonly string[]).includes(value.status.toLowerCase());
  return isOurs || Object.keys(value).every((field) => Object.hasOwn(properties, field));
}

export function recognizeRecord(value: unknown): PrintedRecord | undefined {
  if (!isObject(value)) return undefined;
  const { type, data } = value;
  // A misspelt type goes to the store as it is, to be refused.
  const named = typeof type === "string" ? names.find((name) => isSlipFor(type, name)) : undefined;
  if (named) return { name: named, isNamed: true, value, fields: isObject(data) ? data : value };
  const marked = telltales.find(([, ...fields]) => fields.every((field) => Object.hasOwn(value, field)))?.[0];
  const name = marked ?? (isBareStatus(value) ? "status_update" : undefined);
  return name && { name, isNamed: false, value, fields: value };
}

const tellingField = /\b(status|verdict|progress_pct|recipient|topic|language|assigned_to|task_id)["']?\s*[:=]/;

/** For text that starts like JSON and is not: cut short, or printed by a language's own formatter. */
export const looksLikeRecord = (text: string): boolean => tellingField.test(text) || looksNamed(text);

const typeField = new RegExp(`\\btype["']?\\s*[:=]\\s*["']?(${names.join("|")})`);
export const looksNamed = (text: string): boolean => typeField.test(text);

export const looksLikeBadNews = (text: string): boolean =>
  /\b(status["']?\s*[:=]\s*["']?(failed|blocked)|verdict["']?\s*[:=]\s*["']?fail)/i.test(text);

export function isBadNews({ name, fields }: PrintedRecord): boolean {
  if (name === "audit_report") return /^fail/i.test(`${fields.verdict}`);
  return name === "status_update" && /^(failed|blocked)$/i.test(`${fields.status}`);
}
