import { useState } from "preact/hooks";
import { messageOf } from "../../src/errors.js";
import { session } from "../api/session.js";
import { Button, type ButtonProps } from "../parts/button.js";
import type { Form } from "./draft.js";
import { openForm } from "./form.js";
import { type Outcome, tell } from "./toast.js";

/** For an action that needs no form, or that must ask the server before it can show one. */
export function ActionButton({
  run,
  ...button
}: Omit<ButtonProps, "onClick"> & { run: () => Promise<Outcome | Form> }) {
  const [isBusy, setBusy] = useState(false);
  const onClick = async () => {
    const startedIn = session.value;
    setBusy(true);
    const outcome = await run().catch((error): Outcome => ({ text: messageOf(error), tone: "red" }));
    setBusy(false);
    if (session.value !== startedIn) return;
    if ("submit" in outcome) openForm(outcome);
    else tell(outcome);
  };
  return <Button {...button} isBusy={isBusy} onClick={onClick} />;
}
