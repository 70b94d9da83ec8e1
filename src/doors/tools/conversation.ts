import { MOST_PENDING } from "../../briefing/pending.js";
import { toolCall, toolName } from "../../briefing/tool-calls.js";
import { asMemorySyncError, type ErrorCode, invalid, MemorySyncError } from "../../errors.js";
import type { Claim } from "../../fleet/tasks/claims/claim-task.js";
import type { TaskView } from "../../fleet/tasks/task-view.js";
import { stringifyJson } from "../../json/stringify.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import type { Connection } from "../../operations/connection.js";
import type { Operation } from "../../operations/operation.js";
import { type OperationName, operations } from "../../operations/table.js";
import { visibleJson } from "../../text/invisible.js";
import { actionOf, LISTED_ROWS } from "./catalog.js";
import { partOf } from "./cutting.js";
import { noSuchTool, pinnedTools, type ToolDefinition, toolDefinitions } from "./definitions.js";
import { errorText } from "./error-text.js";
import { decodeStoredValue, refuseRoundedIntegers } from "./exact-values.js";
import { HeldAttempts } from "./held-attempts.js";
import { type Arguments, normalise } from "./normalise.js";
import { applyPin, fencedOperations, type Pin } from "./pin.js";
import { shapeReply } from "./replies.js";

export interface ToolReply {
  /** All that the model should get. Its first line is JSON, but for a briefing, an error or a part of a long reply. */
  text: string;
  /** Present when the call failed. */
  error?: ErrorCode;
}

const wrongField = (path: string, rule: string) =>
  invalid("The input is not valid", [{ path, message: `${path} must be ${rule}.` }]);

/** One agent's run of tool calls. It remembers the attempts that it claimed, so make one for each model context. */
export class Conversation {
  readonly tools: readonly ToolDefinition[];

  constructor(
    private readonly connection: Connection,
    readonly agent: string,
    /** For a door that makes a new object for each request of one conversation. */
    private readonly attempts = new HeldAttempts(),
    private readonly pin?: Pin,
  ) {
    this.tools = pin ? pinnedTools(pin) : toolDefinitions;
  }

  /** For a task that was claimed on this conversation's behalf. */
  remember(taskId: string, attempt: number): void {
    this.attempts.set(taskId, attempt);
  }

  /** Never throws: a failure is a reply, so that the model can put it right. `signal` ends a wait. */
  async call(tool: string, sent: unknown, { signal }: { signal?: AbortSignal | undefined } = {}): Promise<ToolReply> {
    let reply: ToolReply;
    const notes: string[] = [];
    try {
      reply = { text: await this.answer(tool, sent, notes, signal) };
    } catch (thrown) {
      const error = asMemorySyncError(thrown);
      reply = { text: [errorText(error, tool, this.tools), ...notes].join("\n"), error: error.code };
    }
    // A briefing says it already, within its budget.
    if (reply.error ? reply.error !== "unavailable" : tool !== toolName("brief")) reply.text += await this.waiting();
    return reply;
  }

  /** Adds to `notes` what the model must be told about how its arguments were taken. */
  private async answer(called: string, sent: unknown, notes: string[], signal?: AbortSignal): Promise<string> {
    const tool = this.tools.find(({ name }) => name === called);
    if (!tool) throw new MemorySyncError("usage", noSuchTool(called, this.tools));
    const { entry } = tool;
    let given = normalise(sent, tool.accepts);
    const name = operationOf(tool, given);
    // Only now is it known which blanks are meant, such as a finding's empty sources. A blank id never is.
    const required = (operations[name] as Operation).input.required?.filter((field) => field !== "task_id") ?? [];
    if (required.some((field) => !(field in given))) {
      given = normalise(sent, { ...tool.accepts, required: [...(tool.accepts.required ?? []), ...required] });
    }
    refuseRoundedIntegers(given);
    const offset = entry.paged ? takeOffset(given) : 0;
    const input = inputFor(name, tool, given, notes);
    if (this.pin) applyPin(name, input, this.pin);

    const keepFailure = name === "task.update" ? this.pin?.keepFailure : undefined;
    if (keepFailure && input.status === "failed") {
      // As progress, so that the store checks it while the model can still put it right.
      await this.run(name, { ...input, status: "in_progress" }, signal);
      keepFailure(input);
      return stringifyJson({ status: "failed", next: "It takes effect when this run ends. Stop now." });
    }
    const output = await this.run(name, input, signal);
    keepFailure?.(undefined);
    if (name === "brief") return output.text as string;
    const shaped = shapeReply(name, output, this.tools);
    const text = visibleJson(stringifyJson(notes.length > 0 ? { ...shaped, note: notes.join(" ") } : shaped));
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
    const claimed = name === "task.claim" ? task : (output.next_claim as Claim | null | undefined)?.task;
    if (claimed) this.attempts.note("task.claim", claimed, this.agent);
    if (claimed && signal?.aborted) {
      // Nobody will hear of this claim, so it must not sit out its lease.
      await this.run("task.release", { task_id: claimed.task_id, reason: "The claim was cancelled." }, undefined);
      signal.throwIfAborted();
    }
    return output;
  }

  /** Hosts do not pass notifications on to a model, so every reply carries this. */
  private async waiting(): Promise<string> {
    // The call itself is done, and must not be reported as failed.
    const pending = await this.connection.call("pending", {}, { agent: this.agent }).catch(() => undefined);
    const count = (found: number, what: string, tool: string) =>
      found > 0 && this.tools.some(({ name }) => name === tool)
        ? [`${found}${found < MOST_PENDING ? "" : "+"} ${what} (${tool})`]
        : [];
    const parts = [
      ...count(pending?.mail ?? 0, "unread mail", toolName("mail.inbox")),
      ...count(pending?.claimable ?? 0, "to claim", toolName("task.claim")),
    ];
    return parts.length > 0 ? `\nWaiting for you: ${parts.join(", ")}.` : "";
  }
}

function operationOf({ entry, offers }: ToolDefinition, given: Arguments): OperationName {
  const chosen = entry.byAction
    ? offers.find((name) => actionOf(name) === given.action)
    : (entry.choose?.(given) ?? offers[0]);
  if (chosen && offers.includes(chosen)) return chosen;
  throw wrongField("action", `one of ${offers.map(actionOf).join(", ")}`);
}

function inputFor(name: OperationName, tool: ToolDefinition, given: Arguments, notes: string[]): Arguments {
  const { properties }: Operation["input"] = operations[name].input;
  const input = { ...given };
  if (name === "task.edit" && isObject(input.changes)) {
    // Nobody had to fill these in, so every blank among them is meant.
    const changes = normalise(input.changes, { ...operations[name].input, required: Object.keys(input.changes) });
    if ((changes.task_id ?? input.task_id) !== input.task_id) throw wrongField("changes.task_id", "left out");
    Object.assign(input, changes, { changes: undefined });
  }
  // It may be a correction, or a retiring that quotes the old finding.
  if (name === "finding.share" && input.key !== undefined && input.reason !== undefined) {
    throw wrongField("key", "in supersedes to correct that finding, or sent with only reason to retire it");
  }
  // The tool has one field for a note, an answer and a reason.
  if (properties.reason && input.reason === undefined) [input.reason, input.message] = [input.message, undefined];
  // The tool's cursor is text, and a timeline's is a number.
  if (name === "task.show" && input.cursor !== undefined) input.cursor = Number(input.cursor) || undefined;
  // A tool shows the fields of all its operations, and models fill in the others' too.
  for (const field of Object.keys(tool.inputSchema.properties)) {
    if (Object.hasOwn(properties, field)) continue;
    const isGiven = input[field] !== undefined && field !== "action";
    delete input[field];
    if (isGiven && !tool.readOnly) notes.push(`${field} was ignored: ${actionOf(name)} does not take it.`);
  }
  if (typeof input.wait === "number" && input.wait > limits.toolWaitSeconds) {
    input.wait = limits.toolWaitSeconds;
    notes.push(`One call waits at most ${limits.toolWaitSeconds} seconds. To wait longer, call again.`);
  }
  if (name === "write") decodeStoredValue(input, notes);
  if (name === "brief") input.wording = "tools";
  if (properties.limit && name !== "search") input.limit ??= LISTED_ROWS;
  return input;
}

function takeOffset(given: Arguments): number {
  const offset = (given.offset ?? 0) as number;
  delete given.offset;
  if (!Number.isSafeInteger(offset) || offset < 0) throw wrongField("offset", "a whole number, 0 or more");
  return offset;
}
