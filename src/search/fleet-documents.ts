import { type Statement, statementOf } from "../fleet/findings/finding.js";
import { retirementOf } from "../fleet/findings/retirement.js";
import { messageKeys, parseMessage, type StoredMessage } from "../fleet/mail/message.js";
import { parseTask, taskKeys } from "../fleet/tasks/entries/task-entries.js";
import type { Task } from "../fleet/tasks/task.js";
import { parseJson } from "../json/parse.js";
import { isObject } from "../json/value.js";
import { typingOf } from "../memory/record-types/typed-value.js";
import { envelopeTypeOf } from "../schemas/check-record.js";
import type { Entry } from "../storage/backend.js";
import { FIRST_USER_KEY, isUserKey } from "../storage/key-space.js";
import { formatTime } from "../time/iso.js";
import { type Corpus, type Document, textOf } from "./document.js";
import type { SearchResult } from "./result.js";
import { fold } from "./text/words.js";

type WithoutSnippet<Result> = Result extends unknown ? Omit<Result, "snippet"> : never;

export interface FleetDocument extends Document {
  /** Made only for a hit. */
  subject(): WithoutSnippet<SearchResult>;
  statement?: Statement;
  message?: StoredMessage;
}

export const facet = {
  kind: (kind: string) => `kind:${kind}`,
  type: (name: string) => `type:${name}`,
  by: (agent: string) => `by:${agent}`,
  tag: (tag: string) => `tag:${fold(tag)}`,
  reader: (agent: string) => `reader:${agent}`,
  statement: (finding: Statement) => `says:${statementOf(finding)}`,
  anyReader: "open",
};

/** Keys, tasks and mail. Tokens, schemas and the rest of the reserved entries are never indexed. */
export const fleetCorpus: Corpus<FleetDocument> = {
  ranges: [messageKeys.range(), taskKeys.range(), { start: FIRST_USER_KEY, end: undefined }],
  documentOf(entry) {
    if (isUserKey(entry.key)) return keyDocument(entry);
    if (taskKeys.has(entry.key)) return taskDocument(parseTask(entry.value) as Task, entry);
    return messageKeys.has(entry.key) ? messageDocument(parseMessage(entry.value) as StoredMessage, entry) : undefined;
  },
};

const valuesIn = (value: unknown) => textOf(value, { withNames: false });
const factsOf = (agent_id: string, { time }: Entry) => ({ agent_id, timestamp: formatTime(time) });

function parsedOrText(json: string): unknown {
  try {
    return parseJson(json);
  } catch {
    // memory_sync.py stored values that this program refuses, such as very deep ones.
    return json;
  }
}

function keyDocument(entry: Entry): FleetDocument | undefined {
  const { key, agent } = entry;
  const value = parsedOrText(entry.value);
  const envelopeType = envelopeTypeOf(value);
  const { schema } = typingOf(entry.type);
  const type = schema ?? envelopeType;
  const isEnveloped = isObject(value) && isObject(value.data) && type !== undefined && envelopeType === type;
  const data = isEnveloped ? value.data : value;
  const fields = isObject(data) ? data : {};
  const tags = Array.isArray(fields.tags) ? fields.tags.filter((tag) => typeof tag === "string") : [];
  const confidence = isShare(fields.confidence) ? fields.confidence : undefined;
  const facets = [facet.anyReader, facet.by(agent), ...tags.map(facet.tag), ...(type ? [facet.type(type)] : [])];

  const { topic, summary } = fields;
  if (type === "research_finding" && typeof topic === "string" && confidence !== undefined) {
    if (retirementOf(fields)) return undefined;
    const statement = { topic, summary: String(summary) };
    const says = facet.statement(statement);
    const { topic: _topic, summary: _summary, confidence: _confidence, timestamp: _timestamp, ...rest } = fields;
    return {
      title: `${topic}\n${madeUpKey.test(key) ? "" : key}`,
      body: valuesIn([summary, rest]),
      facets: [facet.kind("finding"), says, ...facets],
      confidence,
      copyOf: says,
      statement,
      subject: () => ({ kind: "finding", key, title: topic, ...factsOf(agent, entry), confidence, tags }),
    };
  }
  return {
    title: key,
    body: schema === undefined ? textOf(value, { withNames: true }) : valuesIn(data),
    facets: [facet.kind("key"), ...facets],
    confidence,
    subject: () => ({ kind: "key", key, title: key, ...factsOf(agent, entry), ...(schema && { schema }) }),
  };
}

const madeUpKey = /^findings\/\d{17}-/;

const isShare = (value: unknown): value is number => typeof value === "number" && value >= 0 && value <= 1;

function taskDocument(task: Task, entry: Entry): FleetDocument {
  const { task_id: id, title, description, assigned_by } = task.assignment;
  const { message, blockers, artifacts, output, audit, state } = task;
  const files = output?.files.map(({ path, purpose }) => [path, purpose]);
  return {
    title: `${title}\n${id}`,
    body: valuesIn([description, message, blockers, artifacts, files, audit?.findings]),
    facets: [facet.kind("task"), facet.type("task_assignment"), facet.anyReader, facet.by(assigned_by)],
    subject: () => ({ kind: "task", id, title, ...factsOf(assigned_by, entry), state }),
  };
}

function messageDocument(message: StoredMessage, entry: Entry): FleetDocument {
  const { message_id: id, subject: title, body, sender } = message.record;
  const readers = [sender, ...message.recipients].map(facet.reader);
  return {
    title: `${title}\n${id}`,
    body,
    facets: [facet.kind("message"), facet.type("coordination_message"), facet.by(sender), ...readers],
    isPrivate: true,
    message,
    subject: () => ({ kind: "message", id, title, ...factsOf(sender, entry) }),
  };
}

/** For a document that is known to be a finding's. */
export function findingIn({ subject, statement }: FleetDocument) {
  const { key, confidence, agent_id } = subject() as { key: string; confidence: number; agent_id: string };
  return { key, ...(statement as Statement), confidence, agent_id };
}
