import { X } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { useCell } from "../api/cell.js";
import { sessionCell } from "../api/session.js";
import { Button } from "../parts/button.js";
import { IconButton } from "../parts/icon-button.js";
import { dialog } from "./dialog.js";

export interface Outcome {
  text: string;
  href?: string;
  /** Amber when less happened than was asked, and red for a failure. Both stay until they are dismissed. */
  tone?: "amber" | "red" | undefined;
  /** Brings back the form that failed. */
  reopen?: () => void;
}

const toasts = sessionCell<Outcome[]>([]);
const dismiss = (outcome: Outcome) => toasts.set(toasts.value.filter((each) => each !== outcome));

/** Only good news makes way for newer news. */
export function tell(outcome: Outcome): void {
  toasts.set([...toasts.value.filter(({ tone, text }) => tone && (text !== outcome.text || outcome.reopen)), outcome]);
}

const SHOWN_MS = 8000;

export function Toasts() {
  const outcomes = useCell(toasts);
  const isCovered = useCell(dialog) !== undefined;
  useEffect(() => {
    if (isCovered) return;
    const timers = outcomes.filter(({ tone }) => !tone).map((each) => setTimeout(() => dismiss(each), SHOWN_MS));
    return () => timers.forEach(clearTimeout);
  }, [outcomes, isCovered]);
  return (
    <div class="toasts" aria-live="polite">
      {outcomes.map((outcome) => (
        <Toast key={outcome} outcome={outcome} />
      ))}
    </div>
  );
}

function Toast({ outcome }: { outcome: Outcome }) {
  const { text, href, tone = "green", reopen } = outcome;
  return (
    <div class={`toast tone-${tone}`}>
      <span>{text}</span>
      {href && (
        <a href={href} onClick={() => dismiss(outcome)}>
          Open
        </a>
      )}
      {reopen && (
        <Button
          onClick={() => {
            dismiss(outcome);
            reopen();
          }}
        >
          Reopen
        </Button>
      )}
      <IconButton icon={X} label="Dismiss" onClick={() => dismiss(outcome)} />
    </div>
  );
}
