import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import type { TaskDetail } from "../../src/fleet/tasks/views/show-task.js";
import { oneLine } from "../parts/agent-text.js";
import { Ago } from "../parts/time.js";

interface Props {
  task: Pick<TaskView, "holder" | "lease_expires_at"> & Partial<Pick<TaskView, "available_at" | "message">>;
  standing: Pick<TaskDetail, "reason" | "why">;
}

/** The fleet quotes an agent's words as JSON does, which suits a terminal. */
const unescaped = (sentence: string) =>
  sentence.replace(/"(?:[^"\\]|\\.)*"/g, (quote) =>
    quote.replace(/\\([nrt])|\\(["\\])/g, (_, space, kept) => (space ? " " : kept)),
  );

/** The fleet's own sentence, except where the reason is a time, which people read better as "5m ago". */
export function Why({ task: { holder, lease_expires_at, available_at, message }, standing: { reason, why } }: Props) {
  if (reason === "lapsed" && lease_expires_at) {
    return (
      <>
        The lease of {holder} ran out <Ago time={lease_expires_at} />.
      </>
    );
  }
  if (reason === "not_due" && available_at) {
    return (
      <>
        It can be claimed <Ago time={available_at} />. {oneLine(message ?? "")}
      </>
    );
  }
  return <>{unescaped(why)}</>;
}
