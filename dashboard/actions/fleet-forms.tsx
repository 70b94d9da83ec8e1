// What an admin does to the fleet as a whole.
import { CirclePause, Pause, Play } from "lucide-preact";
import { act } from "../api/act.js";
import { call } from "../api/request.js";
import { isAdmin } from "../api/session.js";
import { ActionButton } from "./action-button.js";
import type { Form } from "./draft.js";
import { listOf } from "./field.js";
import { FormButton } from "./form.js";
import { addressees } from "./suggestions.js";

const ALL = "*";
const inWords = (target = ALL) => (target === ALL ? "the whole fleet" : target);

const pauseForm = (): Form => ({
  name: "pause",
  title: "Pause",
  verb: "Pause",
  intro: <p class="muted">No new task is claimed until you resume. Tasks that are held go on to their end.</p>,
  fields: [
    { name: "target", label: "Agent or role", placeholder: "The whole fleet if left blank", suggest: addressees },
  ],
  submit: ({ target }) => act("pause", { target }).then(() => ({ text: `Paused ${inWords(target)}.` })),
});

export function PauseButton() {
  if (!isAdmin()) return null;
  return (
    <FormButton form={pauseForm} icon={Pause}>
      Pause…
    </FormButton>
  );
}

async function resume(target: string) {
  await act("resume", target === ALL ? {} : { target });
  return { text: `Resumed ${inWords(target)}.` };
}

/** On every view, since a pause is why tasks that are ready stay so. */
export function Pauses({ targets = [] }: { targets: string[] | undefined }) {
  return targets.map((target) => (
    <div key={target} class="callout tone-amber">
      <CirclePause />
      <p>New claims are paused for {inWords(target)}.</p>
      <div class="steps">
        {isAdmin() && (
          <ActionButton run={() => resume(target)} icon={Play}>
            Resume
          </ActionButton>
        )}
      </div>
    </div>
  ));
}

const agentForm = (): Form => ({
  name: "agent",
  title: "Add an agent",
  verb: "Add",
  intro: <p class="muted">Work and mail can then be addressed to it. This starts no program.</p>,
  fields: [
    { name: "id", label: "Name", isHalf: true },
    {
      name: "roles",
      label: "Roles",
      type: "list",
      placeholder: "Optional, with commas",
      suggest: addressees,
      isHalf: true,
    },
  ],
  async submit({ id, roles }) {
    const { agents } = await call("agent.list", {}, null);
    const known = agents.find((agent) => agent.id === id);
    // Registering replaces roles, and adding must take none away.
    const all = [...new Set([...(known?.roles ?? []), ...(listOf(roles) ?? [])])];
    await act("agent.register", { id: id as string, roles: all });
    const withRoles = all.length > 0 ? `the roles: ${all.join(", ")}` : "no roles";
    return known ? { text: `${id} was already known, and has ${withRoles}.`, tone: "amber" } : { text: `Added ${id}.` };
  },
});

export function AddAgentButton() {
  return isAdmin() ? <FormButton form={agentForm}>Add agent</FormButton> : null;
}
