import type { InputOf } from "../../src/operations/table.js";
import { BROADCAST } from "../../src/schemas/records.js";
import { act } from "../api/act.js";
import { mayWrite } from "../api/session.js";
import { inQuotes } from "../parts/agent-text.js";
import { counted } from "../parts/wording.js";
import { threadHref } from "../shell/route.js";
import type { Form } from "./draft.js";
import { FormButton } from "./form.js";
import { addressees, addresseesAnd } from "./suggestions.js";

const EVERYONE = "everyone";

export const recipientInWords = (recipient: string): string => (recipient === BROADCAST ? EVERYONE : recipient);

/** An agent or role that is really called "everyone" keeps its name. */
async function recipientFor(typed: string | undefined): Promise<string | undefined> {
  if (typed?.toLowerCase() !== EVERYONE) return typed;
  return (await addressees(null)).some(({ value }) => value === typed) ? typed : BROADCAST;
}

interface Given {
  recipient?: string;
  subject?: string;
  reply_to?: string;
  task_id?: string | undefined;
  /** Runs once it has been sent. */
  after?: (() => Promise<unknown>) | undefined;
}

export function messageForm({ recipient, subject, after, ...links }: Given = {}): Form {
  return {
    name: `message ${JSON.stringify(links)}`,
    title: links.reply_to ? "Reply" : "New message",
    verb: "Send",
    fields: [
      {
        name: "recipient",
        label: "Recipient",
        initial: recipient,
        placeholder: `An agent, a role or ${EVERYONE}`,
        suggest: addresseesAnd(EVERYONE),
        isHalf: true,
      },
      { name: "priority", label: "Priority", choices: ["normal", "high", "critical"], isHalf: true },
      { name: "subject", label: "Subject", initial: subject },
      { name: "body", label: "Message", type: "lines", autofocus: recipient !== undefined },
    ],
    async submit(typed, message_id) {
      const input = { ...links, ...typed, message_id, recipient: await recipientFor(typed.recipient) };
      const { recipients } = await act("mail.send", input as InputOf<"mail.send">);
      await after?.();
      const to = recipients.length === 1 ? recipients[0] : counted(recipients.length, "agent");
      return { text: `Sent ${inQuotes(typed.subject ?? "")} to ${to}.`, href: threadHref(message_id) };
    },
  };
}

export function MessageButton({ label, isPrimary, ...given }: Given & { label: string; isPrimary?: boolean }) {
  if (!mayWrite()) return null;
  return (
    <FormButton form={() => messageForm(given)} isPrimary={isPrimary}>
      {label}
    </FormButton>
  );
}
