import type { Message, NoticeCause } from "../../../fleet/mail/message.js";
import { shellWord } from "../../../text/shell-words.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import { commandsFor } from "./next-steps.js";
import type { Renderer } from "./renderer.js";
import { moment, nextPage, relative } from "./wording.js";

function letter(layout: Layout, message: Message & { unread_by?: string[] }): string {
  const { message_id, sender, recipient, priority, reply_to, task_id, unread_by } = message;
  const facts = [
    `${sender} to ${recipient}`,
    moment(message.sent_at),
    `id ${message_id}`,
    task_id && `task ${task_id}`,
    reply_to && `answers ${reply_to}`,
    unread_by?.length && `unread by ${unread_by.join(", ")}`,
  ];
  const urgency = priority === "normal" ? "" : styled("red", `${priority.toUpperCase()} `);
  return lines(
    layout.line(urgency, styled("bold", `Subject: ${message.subject}`)),
    layout.line(styled("dim", `  ${facts.filter(Boolean).join(" · ")}`)),
    layout.quote(message.body),
  );
}

/** What a notice about a task asks for. A failure has no one remedy: a run of a schedule cannot be retried. */
const remedies: Partial<Record<NoticeCause, string>> = {
  question: "task.answer",
  approval: "task.audit",
};

export const renderInbox: Renderer<"mail.inbox"> = async ({ messages, more }, context) => {
  if (messages.length === 0) return "No mail.";
  const layout = new Layout(context.terminal);
  const commandOf = await commandsFor(context);
  const next = ({ cause, task_id }: Message) =>
    cause &&
    task_id &&
    layout.line("  Next: ", commandOf({ operation: remedies[cause] ?? "task.show", input: { task_id } }));
  const hint = `Each stays here until you run ${context.program} mail ack ID.${more ? " There is more behind these." : ""}`;
  return paragraphs(...messages.map((message) => lines(letter(layout, message), next(message))), hint);
};

export const renderThread: Renderer<"mail.thread"> = ({ messages, cursor, newer }, { terminal }) => {
  const layout = new Layout(terminal);
  return paragraphs(
    cursor && `For earlier messages, add --cursor=${shellWord(cursor)}`,
    ...messages.map((message) => letter(layout, message)),
    newer && "There are later messages.",
  );
};

export const renderSent: Renderer<"mail.list"> = ({ messages, cursor }, { terminal }) => {
  const rows = messages.map(({ message_id, sent_at, sender, recipient, unread_by, subject }) => {
    return [message_id, relative(sent_at), sender, recipient, String(unread_by.length), subject];
  });
  const heading = ["MESSAGE", "SENT", "FROM", "TO", "UNREAD", "SUBJECT"];
  return lines(
    rows.length > 0 ? new Layout(terminal).table(rows, { heading, fit: true }) : "No mail.",
    nextPage(cursor),
  );
};

export const renderThreads: Renderer<"mail.threads"> = ({ threads, cursor }, { terminal }) => {
  const rows = threads.map(({ latest, messages, unacknowledged, priority, subject }) => {
    return [latest.message_id, relative(latest.sent_at), String(messages), String(unacknowledged), priority, subject];
  });
  const heading = ["LATEST", "SENT", "MESSAGES", "UNREAD", "PRIORITY", "SUBJECT"];
  const table = rows.length > 0 ? new Layout(terminal).table(rows, { heading, fit: true }) : "No mail.";
  return lines(table, nextPage(cursor));
};
