import { useState } from "preact/hooks";
import { messageOf } from "../../src/errors.js";
import { session } from "../api/session.js";
import { Button, type ButtonProps } from "../parts/button.js";
import { type Outcome, tell } from "./toast.js";

/** For an action that needs no form. */
export function ActionButton({ run, ...button }: Omit<ButtonProps, "onClick"> & { run: () => Promise<Outcome> }) {
  const [isBusy, setBusy] = useState(false);
  const onClick = async () => {
    const startedIn = session.value;
    setBusy(true);
    const outcome = await run().catch((error): Outcome => ({ text: messageOf(error), tone: "red" }));
    setBusy(false);
    if (session.value === startedIn) tell(outcome);
  };
  return <Button {...button} isBusy={isBusy} onClick={onClick} />;
}
