import type { ComponentChildren } from "preact";
import { asMemorySyncError, type Issue } from "../../src/errors.js";
import { randomId } from "../api/act.js";
import { Cell } from "../api/cell.js";
import { session, sessionCell } from "../api/session.js";
import type { FieldSpec } from "./field.js";
import type { Outcome } from "./toast.js";

/** What was typed, by field name. A blank field is undefined, so that the server says which ones it needs. */
export type Typed = Record<string, string | undefined>;

export interface Form {
  /** Forms of one name share what was typed and not yet sent. */
  name: string;
  title: string;
  verb: string;
  intro?: ComponentChildren;
  fields: FieldSpec[];
  /** `id` is the same at each try. What is made under it is made once, however late the next try comes. */
  submit: (typed: Typed, id: string) => Promise<Outcome>;
}

interface DraftState {
  edits: Record<string, string>;
  issues: Issue[];
  phase: "typing" | "sending" | "ended";
}

const setAside = sessionCell<Draft[]>([]);

/** One filling-in of a form. It outlives its dialog, so that closing that loses neither the typing nor the result. */
export class Draft extends Cell<DraftState> {
  private readonly id = randomId();
  private readonly owner = session.value;
  private mayHaveArrived = false;

  constructor(public form: Form) {
    super({ edits: {}, issues: [], phase: "typing" });
  }

  /** The one that was last set aside, or else a new one. */
  static of(form: Form): Draft {
    const draft = setAside.value.findLast((each) => each.form.name === form.name) ?? new Draft(form);
    draft.form = form;
    return draft;
  }

  /** False once its author has signed out. */
  get isCurrent(): boolean {
    return this.owner === session.value;
  }

  get isEdited(): boolean {
    return Object.keys(this.value.edits).length > 0;
  }

  textOf({ name, initial, choices }: FieldSpec): string {
    return this.value.edits[name] ?? initial ?? choices?.[0] ?? "";
  }

  edit(name: string, text: string): void {
    this.update({ edits: { ...this.value.edits, [name]: text } });
  }

  takeUp(): void {
    setAside.set(setAside.value.filter((each) => each !== this));
  }

  setAside(): void {
    if (this.isCurrent && this.isEdited && this.value.phase === "typing") setAside.set([...setAside.value, this]);
  }

  discard(): void {
    this.update({ phase: "ended" });
  }

  /** Undefined if it failed, and then it has issues. */
  async send(): Promise<Outcome | undefined> {
    const typed = this.form.fields.map((field) => [field.name, this.textOf(field).trim() || undefined]);
    this.update({ phase: "sending" });
    try {
      const outcome = await this.form.submit(Object.fromEntries(typed), this.id);
      this.update({ phase: "ended", issues: [] });
      return outcome;
    } catch (thrown) {
      const { issues, message, code } = asMemorySyncError(thrown);
      const doubt = code === "conflict" && this.mayHaveArrived ? " Your earlier try may have arrived after all." : "";
      this.mayHaveArrived ||= code === "unavailable";
      this.update({ phase: "typing", issues: issues.length > 0 ? issues : [{ path: "", message: message + doubt }] });
      return undefined;
    }
  }

  private update(changes: Partial<DraftState>): void {
    this.set({ ...this.value, ...changes });
  }
}
