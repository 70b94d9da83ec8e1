import { useLayoutEffect, useRef } from "preact/hooks";
import type { Issue } from "../../src/errors.js";
import { useCell } from "../api/cell.js";
import { Button, type ButtonProps } from "../parts/button.js";
import { Outage } from "../parts/outage.js";
import { closeDialog, Dialog, dialog } from "./dialog.js";
import { Draft, type Form } from "./draft.js";
import { Field, type FieldSpec } from "./field.js";
import { tell } from "./toast.js";

const openDraft = (draft: Draft) => dialog.set(<FormDialog key={draft} draft={draft} />);
const isOpen = (draft: Draft) => dialog.value?.key === draft;

export const openForm = (form: Form): void => openDraft(Draft.of(form));

export function FormButton({ form, ...button }: Omit<ButtonProps, "onClick"> & { form: () => Form }) {
  return <Button {...button} onClick={() => openForm(form())} />;
}

const fieldOf = ({ path }: Issue) => /^\w*/.exec(path)?.[0];

/** In the form's own words for its fields. What is in quotes was typed, and stays. */
function inWords({ message, path, received, suggestion }: Issue, fields: FieldSpec[]): string {
  const labels = new Map(fields.map(({ name, label }) => [name, label]));
  if (received === "nothing" && labels.has(path)) return `${labels.get(path)} is required.`;
  const hint = suggestion && !message.includes("Did you mean") ? ` Did you mean ${JSON.stringify(suggestion)}?` : "";
  return (
    message.replace(
      /"(?:[^"\\]|\\.)*"|\w+/g,
      (word, at) => ((at === 0 || word.includes("_")) && labels.get(word)) || word,
    ) + hint
  );
}

async function submit(draft: Draft): Promise<void> {
  const outcome = await draft.send();
  if (!draft.isCurrent) return;
  if (outcome) {
    if (isOpen(draft)) closeDialog();
    tell(outcome);
  } else if (!isOpen(draft)) {
    const { title, fields } = draft.form;
    const problems = draft.value.issues.map((issue) => inWords(issue, fields));
    draft.setAside();
    tell({ text: `${title}: ${problems.join(" ")}`, tone: "red", reopen: () => openDraft(draft) });
  }
}

/** The server judges what is valid. Each problem that it finds appears beside its field. */
function FormDialog({ draft }: { draft: Draft }) {
  const { title, verb, intro, fields } = draft.form;
  const { issues, phase, edits } = useCell(draft);
  const element = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => element.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus(), [issues]);
  useLayoutEffect(() => {
    draft.takeUp();
    return () => draft.setAside();
  }, []);

  const isBusy = phase === "sending";
  const onSubmit = (event: SubmitEvent) => {
    event.preventDefault();
    if (draft.value.phase === "typing") void submit(draft);
  };
  const discard = () => {
    draft.discard();
    closeDialog();
  };
  const problemsOf = (name: string) =>
    issues.filter((issue) => fieldOf(issue) === name).map((issue) => inWords(issue, fields));
  const unplaced = issues.filter((issue) => !fields.some(({ name }) => name === fieldOf(issue)));
  const show = (field: FieldSpec) => {
    if (field.waives && problemsOf(field.waives).length === 0 && !edits[field.name]) return null;
    const onEdit = (text: string) => isBusy || draft.edit(field.name, text);
    return (
      <Field
        key={field.name}
        {...{ field, isBusy, onEdit }}
        text={draft.textOf(field)}
        problems={problemsOf(field.name)}
      />
    );
  };
  const extras = fields.filter((field) => field.isExtra);
  return (
    <Dialog title={title}>
      <form ref={element} noValidate onSubmit={onSubmit}>
        <div class="fields-grid">
          {intro}
          {fields.filter((field) => !field.isExtra).map(show)}
        </div>
        {extras.length > 0 && (
          <details open={extras.some(({ name }) => name in edits || problemsOf(name).length > 0) || undefined}>
            <summary>More options</summary>
            <div class="fields-grid">{extras.map(show)}</div>
          </details>
        )}
        <div class="form-foot">
          <Outage />
          {unplaced.map((issue) => (
            <p key={issue} class="callout tone-red" role="alert">
              {inWords(issue, fields)}
            </p>
          ))}
          <div class="row end">
            {draft.isEdited && !isBusy && <Button onClick={discard}>Discard</Button>}
            <Button isPrimary isBusy={isBusy}>
              {isBusy ? "Sending…" : verb}
            </Button>
          </div>
        </div>
      </form>
    </Dialog>
  );
}
