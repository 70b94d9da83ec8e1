import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TimelineEvent } from "../../src/fleet/tasks/task-event.js";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import type { OutputOf } from "../../src/operations/table.js";
import { call } from "../api/request.js";
import { useLoad } from "../api/use-query.js";
import { Loaded } from "../parts/loaded.js";
import { Badge } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { counted } from "../parts/wording.js";
import { claimsIn } from "./claims.js";

type Log = OutputOf<"task.log">;

const MOST_CHARACTERS = 100_000;

/** Each call asks only for what has been printed since the one before. */
function follow(task_id: string, attempt: number | undefined): (signal: AbortSignal) => Promise<Log> {
  let last: Log | undefined;
  return async (signal) => {
    const next = await call("task.log", { task_id, attempt: last?.attempt ?? attempt, after: last?.cursor }, signal);
    const text = ((next.omitted > 0 ? "" : (last?.text ?? "")) + next.text).slice(-MOST_CHARACTERS);
    last = { ...next, text, omitted: next.cursor - text.length };
    return last;
  };
}

/** What a worker's program printed. Tasks that agents do by other means have none, and get no panel. */
export function LiveOutput({ task: { task_id, attempt }, timeline }: { task: TaskView; timeline: TimelineEvent[] }) {
  const [chosen, choose] = useState<number>();
  const query = useLoad(`${chosen ?? `latest of ${attempt}`}`, follow(task_id, chosen), ["task"], (log) => log.live);
  const hasShown = useRef(false);
  hasShown.current ||= Boolean(query.data?.text);
  if (!hasShown.current) return null;
  const claims = claimsIn(timeline);
  const aside = (
    <>
      {query.data?.live && <Badge tone="blue">Running</Badge>}
      {claims.length > 1 && (
        <select
          aria-label="Output of"
          value={chosen ?? query.data?.attempt}
          onChange={(event) => choose(Number(event.currentTarget.value))}
        >
          {claims.map((claim, at) => (
            <option key={claim.attempt} value={claim.attempt}>
              {at + 1}. {claim.label}
            </option>
          ))}
        </select>
      )}
    </>
  );
  return (
    <Panel title="Output" aside={aside}>
      <Loaded query={query}>{(log) => <Printed log={log} />}</Loaded>
    </Panel>
  );
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's codes start with the escape character
const terminalCodes = /\u001b\[[0-?]*[ -/]*[@-~]/g;

/** It follows the end of the text, unless the reader has scrolled away from there. */
function Printed({ log: { text, omitted } }: { log: Log }) {
  const element = useRef<HTMLPreElement>(null);
  const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = element.current ?? {};
  const wasAtEnd = scrollTop + clientHeight >= scrollHeight - 4;
  useLayoutEffect(() => {
    if (wasAtEnd) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  if (text === "") return <p class="padded muted">Nothing was printed.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <pre ref={element} class="json printed" tabIndex={0}>
      {omitted > 0 && <span class="muted">{`(${counted(omitted, "earlier character")} not kept)\n`}</span>}
      {text.replace(terminalCodes, "")}
    </pre>
  );
}
