import { Mails } from "lucide-preact";
import type { Form } from "../actions/draft.js";
import { FormButton } from "../actions/form.js";
import { oneLine } from "../parts/agent-text.js";
import { atLeast, counted } from "../parts/wording.js";
import { acknowledgeAllFrom, type Desk } from "./desk.js";

/** More than the inbox shows at first. */
const MANY = 21;

const clearForm = (sender: string): Form => ({
  name: `acknowledge ${sender}`,
  title: `Acknowledge all from ${oneLine(sender)}?`,
  verb: "Acknowledge all",
  intro: <p class="muted">Its messages and notices leave your inbox, also those that you have not seen.</p>,
  fields: [],
  submit: async () => ({ text: `Acknowledged ${counted(await acknowledgeAllFrom(sender), "message")}.` }),
});

/** A way out from under an agent that floods the inbox. */
export function HeavySenders({ desk: { letters, more } }: { desk: Desk }) {
  return [...Map.groupBy(letters, ({ sender }) => sender)]
    .filter(([, sent]) => sent.length >= MANY)
    .map(([sender, sent]) => (
      <div key={sender} class="callout tone-amber">
        <Mails />
        <p>
          {atLeast(sent.length, more)} messages are from {oneLine(sender)}.
        </p>
        <div class="steps">
          <FormButton form={() => clearForm(sender)}>Acknowledge them…</FormButton>
        </div>
      </div>
    ));
}
