import type { Form } from "../actions/draft.js";
import { FormButton } from "../actions/form.js";
import { act } from "../api/act.js";
import { mayWrite } from "../api/session.js";
import { oneLine } from "../parts/agent-text.js";

const retireForm = (key: string, topic: string): Form => ({
  name: `Retire ${key}`,
  title: "Retire this finding?",
  verb: "Retire finding",
  intro: (
    <div>
      <strong>{oneLine(topic)}</strong>
      <p class="muted">It leaves search and briefings, and keeps its history.</p>
    </div>
  ),
  fields: [{ name: "reason", label: "Reason", placeholder: "Why it no longer holds" }],
  async submit({ reason }) {
    const [already] = (await act("finding.retire", { key, reason: reason as string })).warnings;
    return already ? { text: already, tone: "amber" } : { text: "Retired the finding." };
  },
});

export function RetireButton({ findingKey, topic }: { findingKey: string; topic: string }) {
  return mayWrite() ? <FormButton form={() => retireForm(findingKey, topic)}>Retire…</FormButton> : null;
}
