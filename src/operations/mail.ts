import { invalid } from "../errors.js";
import { actions } from "../fleet/apply-records.js";
import { acknowledge, listSent, readInbox, readThread } from "../fleet/mail/mailbox.js";
import { limits } from "../limits.js";
import { agentOf, authorOf } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import { waitFor } from "../memory/calls/wait.js";
import { cursor, limit, name, operation, wait } from "./operation.js";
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

export const mailOperations = {
  "mail.send": recordOperation({
    summary: "Send a message to an agent, a role, or *broadcast*.",
    positional: ["recipient", "subject", "body"],
    input: recordInput("coordination_message", ["message_id", "sender"]),
    async run(call, input: RecordInput<"coordination_message", "message_id" | "sender">) {
      const draft = draftRecord(input);
      fill(draft, "message_id", newId);
      fill(draft, "sender", () => authorOf(call));
      const { result } = await transact(
        call,
        async (tx) => {
          const { record, warnings } = await checkDraft(call, tx, "coordination_message", draft);
          const { recipients } = await actions.coordination_message(call, tx, record);
          return { message_id: record.message_id, recipients, warnings };
        },
        actingAgent(call, draft.fields.sender),
      );
      return result;
    },
  }),

  "mail.inbox": operation({
    summary: "List your unacknowledged mail, most urgent first.",
    access: "read",
    input: { type: "object", properties: { limit: limit(100), wait } },
    async run(call, { limit = 100, wait = 0 }) {
      const agent = agentOf(call);
      const { store } = call.engine;
      const probe = async () => {
        const inbox = await readInbox(store, agent, limit);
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
      },
    },
    async run(call, { message_id, message_ids = [] }) {
      const acknowledged = [...new Set(message_id === undefined ? message_ids : [message_id, ...message_ids])];
      if (acknowledged.length === 0) {
        throw invalid("Nothing to acknowledge", [{ path: "message_id", message: "Give message_id or message_ids." }]);
      }
      await acknowledge(call, acknowledged);
      return { acknowledged };
    },
  }),

  "mail.thread": operation({
    summary: "Show the conversation that a message is part of, oldest first.",
    access: "read",
    positional: ["message_id"],
    input: { type: "object", required: ["message_id"], properties: { message_id: name("Any message in it") } },
    run: async (call, { message_id }) => ({ messages: await readThread(call, message_id) }),
  }),

  "mail.list": operation({
    summary: "List the mail that agents have sent, newest first, acknowledged or not.",
    access: "read",
    input: { type: "object", properties: { limit: limit(100), cursor } },
    run: (call, input) => listSent(call, input.limit ?? 100, input.cursor),
  }),
};
