import { parseJson } from "../json/parse.js";
import { ROSTER_KEY } from "../memory/agents/roster.js";
import type { Call } from "../memory/calls/call.js";
import { EntryFacts, withOptionalFacts } from "../memory/keys/read-keys.js";
import { schemaKeys } from "../memory/record-types/registry.js";
import * as out from "../schemas/output.js";
import type { Change } from "../storage/backend.js";
import { isUserKey, keyAfter, RESERVED } from "../storage/key-space.js";
import { formatTime } from "../time/iso.js";
import { PAUSE_KEY } from "./controls/stops.js";
import { Message, mayRead, messageKeys, parseMessage, viewMessage } from "./mail/message.js";
import { parseTask, taskKeys } from "./tasks/entries/task-entries.js";
import { idOf } from "./tasks/task.js";
import { TaskView, viewTask } from "./tasks/task-view.js";

export const changeKinds = ["key", "task", "message", "schema", "agents", "pauses"] as const;
type Kind = (typeof changeKinds)[number];

/** `key` is the key, or the id or name of what changed. `value` is what it became, and is absent once it is gone. */
const changeOf = <Of extends Kind, Value>(title: string, kinds: Of[], value: out.Schema<Value>) =>
  out.extend(
    EntryFacts,
    {
      op: out.literal("write", "delete", "expire", "read"),
      kind: out.literal(...kinds),
      value: out.optional(value),
      value_hash: out.optional(out.string),
    },
    title,
  );

export const ChangeView = out.union(
  changeOf("ValueChange", ["key", "schema", "agents", "pauses"], out.json),
  changeOf("TaskChange", ["task"], TaskView),
  changeOf("MessageChange", ["message"], Message),
);
export type ChangeView = out.Type<typeof ChangeView>;

/** Where the changes of a kind other than "key" are, so that a backend can pass over the rest. */
export function rangeOfKind(kind: Exclude<Kind, "key">) {
  if (kind !== "agents" && kind !== "pauses")
    return { task: taskKeys, message: messageKeys, schema: schemaKeys }[kind].range();
  const start = kind === "agents" ? ROSTER_KEY : PAUSE_KEY;
  return { start, end: keyAfter(start) };
}

function kindOf(key: string): Kind | undefined {
  if (isUserKey(key)) return "key";
  if (taskKeys.has(key)) return "task";
  if (messageKeys.has(key)) return "message";
  if (schemaKeys.has(key)) return "schema";
  return key === ROSTER_KEY ? "agents" : key === PAUSE_KEY ? "pauses" : undefined;
}

/** Undefined for a change of another kind than the one wanted, or one that this caller may not see. */
export function presentChange({ caller }: Call, change: Change, wanted?: Kind): ChangeView | undefined {
  const kind = kindOf(change.key);
  if (kind === undefined || (wanted !== undefined && kind !== wanted)) return undefined;
  const text = change.value ?? undefined;
  let key = kind === "key" ? change.key : change.key.slice(change.key.lastIndexOf(RESERVED) + 1);
  let value: unknown;
  if (kind === "task") {
    const task = parseTask(text);
    if (task) [key, value] = [idOf(task), viewTask(task, change.time)];
  } else if (kind === "message") {
    const message = parseMessage(text);
    if (message ? !mayRead(caller, message) : caller.access !== "admin") return undefined;
    if (message) [key, value] = [message.record.message_id, viewMessage(message)];
  } else if (text !== undefined) value = parseJson(text);

  const { revision, op, agent, hash } = change;
  const view = { revision, op, kind, key, agent_id: agent, timestamp: formatTime(change.time) } as ChangeView;
  if (value !== undefined) view.value = value as never;
  if (hash !== undefined) view.value_hash = hash;
  return withOptionalFacts(view, change);
}
