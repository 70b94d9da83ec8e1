import { invalid, MemorySyncError, unlessUnavailable } from "../errors.js";
import { actions } from "../fleet/apply-records.js";
import { countUnread } from "../fleet/mail/inboxes.js";
import { acknowledge, acknowledgeAll, listSent, readInbox, readThread, TrackedMessage } from "../fleet/mail/mailbox.js";
import { Message } from "../fleet/mail/message.js";
import { warnOfUnanswered } from "../fleet/mail/send.js";
import { tick } from "../fleet/notices/tick.js";
import { limits } from "../limits.js";
import { authorOf, type Call, isOperator, OPERATOR } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import { waitFor } from "../memory/calls/wait.js";
import * as out from "../schemas/output.js";
import type { Summary } from "../storage/backend.js";
import { cursor, flag, limit, name, operation, wait } from "./operation.js";
import {
  actingAgent,
  checkDraft,
  draftRecord,
  fill,
  newId,
  type RecordInput,
  recordInput,
  recordOperation,
} from "./record-operation.js";

const recipient = name("For an admin: whose inbox (default: the caller's, or the operator's)");

function mailboxOf(call: Call, named: string | undefined): string {
  const own = authorOf(call);
  if (named === undefined || named === own || call.caller.access === "admin") return named ?? own;
  throw new MemorySyncError("forbidden", "Only an admin may use another's inbox. Leave out recipient.");
}

/** How much mail each agent has not acknowledged, if any. */
export async function unreadCounts({ engine: { store, roster } }: Call, known?: Summary) {
  const summary = known ?? (await store.read((backend) => backend.summary()));
  return countUnread(store, [OPERATOR, ...(await roster.agents(summary)).keys()], summary.counters);
}

export const mailOperations = {
  "mail.send": recordOperation({
    summary: "Send a message to an agent, a role, or *broadcast*.",
    positional: ["recipient", "subject", "body"],
    input: recordInput("coordination_message", ["message_id", "sender"]),
    output: out.object({ message_id: out.string, recipients: out.strings, warnings: out.strings }),
    async run(call, input: RecordInput<"coordination_message", "message_id" | "sender">) {
      const draft = draftRecord(input);
      fill(draft, "message_id", newId);
      fill(draft, "sender", () => authorOf(call));
      const { result } = await transact(
        call,
        async (tx) => {
          const { record, warnings } = await checkDraft(call, tx, "coordination_message", draft);
          const { recipients } = await actions.coordination_message(call, tx, record);
          const unanswered = await warnOfUnanswered(tx, record);
          return { message_id: record.message_id, recipients, warnings: [...warnings, ...unanswered] };
        },
        actingAgent(call, draft.fields.sender),
      );
      return result;
    },
  }),

  "mail.inbox": operation({
    summary: "List your unacknowledged mail, most urgent first.",
    access: "read",
    input: { type: "object", properties: { limit: limit(100), wait, recipient } },
    output: out.object({ messages: out.array(Message), more: out.boolean }),
    async run(call, { limit = 100, wait = 0, recipient }) {
      const agent = mailboxOf(call, recipient);
      const probe = async () => {
        // Notices of what the clock has caused are written when they are looked for, if the store can be written.
        if (agent === OPERATOR) await tick(call).catch(unlessUnavailable);
        const inbox = await readInbox(call.engine.store, agent, limit);
        return inbox.messages.length > 0 ? inbox : undefined;
      };
      const inbox = await waitFor(call, wait, probe);
      return inbox ?? { messages: [], more: false };
    },
  }),

  "mail.ack": operation({
    summary: "Acknowledge mail, which takes it out of your inbox.",
    access: "agent",
    positional: ["message_id"],
    input: {
      type: "object",
      properties: {
        message_id: name("The message"),
        message_ids: { type: "array", items: name("A message"), maxItems: limits.pageRows, description: "Several" },
        all: flag("Everything in the inbox"),
        sender: name("With all: only this agent's mail, which an admin clears from every inbox"),
        recipient,
      },
    },
    output: out.object({ acknowledged: out.noted(out.strings, "The first 10,000"), count: out.integer }),
    async run(call, { message_id, message_ids = [], all, sender, recipient }) {
      const ids = [...new Set(message_id === undefined ? message_ids : [message_id, ...message_ids])];
      if (Boolean(all) === ids.length > 0 || (sender !== undefined && !all)) {
        const message = "Give either message_id or message_ids, or all, which sender may narrow.";
        throw invalid("Say what to acknowledge", [{ path: "message_id", message }]);
      }
      const agent = mailboxOf(call, recipient);
      if (!all) await acknowledge(call, agent, ids);
      const isEverywhere = sender !== undefined && recipient === undefined && isOperator(call.caller);
      const inboxes = isEverywhere ? Object.keys(await unreadCounts(call)) : all ? [agent] : [];
      let count = ids.length;
      for (const inbox of inboxes) {
        const taken = await acknowledgeAll(call, inbox, sender);
        count += taken.length;
        ids.push(...taken.slice(0, limits.pageRows - ids.length));
      }
      return { acknowledged: [...new Set(ids)], count };
    },
  }),

  "mail.thread": operation({
    summary: "Show the latest of the conversation that a message is part of, oldest first.",
    access: "read",
    positional: ["message_id"],
    input: {
      type: "object",
      required: ["message_id"],
      properties: {
        message_id: name("Any message in it"),
        limit: limit(1000),
        cursor: { ...cursor, description: "From a later page, for the messages before it" },
        around: flag("The page that holds this message, in place of the latest"),
      },
    },
    output: out.object({
      messages: out.array(TrackedMessage),
      cursor: out.nullable(out.string),
      newer: out.noted(out.boolean, "There are later messages"),
    }),
    run: readThread,
  }),

  "mail.list": operation({
    summary: "List the mail that agents have sent, newest first, acknowledged or not.",
    access: "read",
    input: { type: "object", properties: { limit: limit(100), cursor } },
    output: out.object({ messages: out.array(TrackedMessage), cursor: out.nullable(out.string) }),
    run: (call, input) => listSent(call, input.limit ?? 100, input.cursor),
  }),
};
