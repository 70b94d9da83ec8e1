import { MOST_PENDING } from "../../briefing/pending.js";
import { toolCall, toolName } from "../../briefing/tool-calls.js";
import { asMemorySyncError, type ErrorCode, invalid, MemorySyncError } from "../../errors.js";
import type { TaskView } from "../../fleet/tasks/task-view.js";
import { stringifyJson } from "../../json/stringify.js";
import type { Connection } from "../../operations/connection.js";
import type { Operation } from "../../operations/operation.js";
import { type OperationName, operations } from "../../operations/table.js";
import { nearest } from "../../schemas/nearest.js";
import {
  type Arguments,
  decodeArgument,
  decodeStoredValue,
  readArguments,
  refuseRoundedIntegers,
} from "./arguments.js";
import { catalog, LISTED_ROWS, manageActions, type ToolEntry } from "./catalog.js";
import { partOf } from "./cutting.js";
import { type ToolSchema, toolDefinitions } from "./definitions.js";
import { errorText } from "./error-text.js";
import { HeldAttempts } from "./held-attempts.js";
import { shapeReply } from "./replies.js";

export interface ToolReply {
  /** All that the model should get. Its first line is JSON, but for a briefing, an error or a part of a long reply. */
  text: string;
  /** Present when the call failed. */
  error?: ErrorCode;
}

const tools = new Map<string, { entry: ToolEntry; schema: ToolSchema }>(
  toolDefinitions.map(({ name, inputSchema }) => [
    name,
    { entry: catalog.find(({ id }) => toolName(id) === name) as ToolEntry, schema: inputSchema },
  ]),
);

const fencedOperations = new Set(["task.update", "task.output", "task.audit", "task.release"]);

const wrongField = (path: string, rule: string) =>
  invalid("The input is not valid", [{ path, message: `${path} must be ${rule}.` }]);

/** One agent's run of tool calls. It remembers the attempts that it claimed, so make one for each model context. */
export class Conversation {
  constructor(
    private readonly connection: Connection,
    readonly agent: string,
    /** For a door that makes a new object for each request of one conversation. */
    private readonly attempts = new HeldAttempts(),
  ) {}

  /** For a task that was claimed on this conversation's behalf. */
  remember(taskId: string, attempt: number): void {
    this.attempts.set(taskId, attempt);
  }

  /** Never throws: a failure is a reply, so that the model can put it right. `signal` ends a wait. */
  async call(tool: string, sent: unknown, { signal }: { signal?: AbortSignal | undefined } = {}): Promise<ToolReply> {
    let reply: ToolReply;
    try {
      reply = { text: await this.answer(tool, sent, signal) };
    } catch (thrown) {
      const error = asMemorySyncError(thrown);
      reply = { text: errorText(error, tool), error: error.code };
    }
    // A briefing says it already, within its budget.
    if (reply.error ? reply.error !== "unavailable" : tool !== toolName("brief")) reply.text += await this.waiting();
    return reply;
  }

  private async answer(tool: string, sent: unknown, signal: AbortSignal | undefined): Promise<string> {
    const { entry, schema } = tools.get(tool) ?? unknownTool(tool);
    const given = readArguments(sent, schema);
    refuseRoundedIntegers(given);
    const name = (entry.choose?.(given) ?? entry.id) as OperationName;
    if (!Object.hasOwn(entry.fields, name)) throw wrongField("action", `one of ${manageActions.join(", ")}`);
    if (entry.id === "task.manage") delete given.action;
    const offset = entry.paged ? takeOffset(given) : 0;
    const { input: inputSchema } = operations[name] as Operation;
    const input = decodeArgument(given, inputSchema, "") as Arguments;
    const note = name === "write" ? decodeStoredValue(input) : undefined;
    if (inputSchema.properties.limit && entry.id !== "search") input.limit ??= LISTED_ROWS;
    if (entry.id === "brief") input.wording = "tools";

    const output = await this.run(name, input, signal);
    if (entry.id === "brief") return output.text as string;
    const shaped = shapeReply(name, output);
    const text = stringifyJson(note ? { ...shaped, note } : shaped);
    if (!entry.paged) return text;
    // The revision keeps the parts of one value together, whatever is written in between.
    const again = name === "read" ? { ...given, revision: output.revision } : given;
    return partOf(text, offset, (next) => toolCall(entry.id, { ...again, offset: next }));
  }

  private async run(name: OperationName, input: Arguments, signal: AbortSignal | undefined): Promise<Arguments> {
    const isFenced = fencedOperations.has(name);
    const held = isFenced && input.attempt === undefined ? this.attempts.get(input.task_id) : undefined;
    if (held) {
      // These two start a new attempt by themselves, as they do for a caller that never claims.
      const startsAnew =
        name === "task.audit" ? held.closedBy === name : held.closedBy && input.status === "in_progress";
      input.attempt = (startsAnew ? await this.run("task.claim", { task_id: input.task_id }, signal) : held).attempt;
    }
    const output = (await this.connection.call(name, input as never, { agent: this.agent, signal })) as Arguments;
    if (!isFenced && name !== "task.claim") return output;
    const task = output.task as TaskView;
    this.attempts.note(name, task, this.agent);
    if (name === "task.claim" && signal?.aborted) {
      // Nobody will hear of this claim, so it must not sit out its lease.
      await this.run("task.release", { task_id: task.task_id, reason: "The claim was cancelled." }, undefined);
      signal.throwIfAborted();
    }
    return output;
  }

  /** Hosts do not pass notifications on to a model, so every reply carries this. */
  private async waiting(): Promise<string> {
    // The call itself is done, and must not be reported as failed.
    const pending = await this.connection.call("pending", {}, { agent: this.agent }).catch(() => undefined);
    if (!pending || pending.mail + pending.claimable === 0) return "";
    const count = (found: number, what: string, operation: string) =>
      found === 0 ? [] : `${found}${found < MOST_PENDING ? "" : "+"} ${what} (${toolName(operation)})`;
    const parts = [
      count(pending.mail, "unread mail", "mail.inbox"),
      count(pending.claimable, "to claim", "task.claim"),
    ];
    return `\nWaiting for you: ${parts.flat().join(", ")}.`;
  }
}

function takeOffset(given: Arguments): number {
  const offset = decodeArgument(given.offset ?? 0, { type: "integer" }, "offset") as number;
  delete given.offset;
  if (!Number.isSafeInteger(offset) || offset < 0) throw wrongField("offset", "a whole number, 0 or more");
  return offset;
}

function unknownTool(tool: string): never {
  const guess = nearest(tool, tools.keys()) ?? nearest(toolName(tool), tools.keys());
  const hint = guess ? `Did you mean ${guess}?` : `The tools are ${[...tools.keys()].join(", ")}.`;
  throw new MemorySyncError("usage", `There is no tool ${JSON.stringify(tool.slice(0, 100))}. ${hint}`);
}
