import { useState } from "preact/hooks";
import type { TimelineEvent } from "../../src/fleet/tasks/task-event.js";
import type { TaskDetail } from "../../src/fleet/tasks/views/show-task.js";
import { stringifyJson } from "../../src/json/stringify.js";
import { call } from "../api/request.js";
import { useLoad } from "../api/use-query.js";
import { List, oneLine, Prose, useGrowing } from "../parts/agent-text.js";
import type { Tone } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { labelOf } from "../parts/wording.js";
import { AddedFields } from "../records/added-fields.js";
import { Audit } from "../records/audit.js";
import { Finding } from "../records/finding.js";
import { Output } from "../records/output.js";
import { claimsIn } from "./claims.js";

const wordings: Record<TimelineEvent["event"], [what: string, tone: Tone]> = {
  assigned: ["assigned it", "grey"],
  changed: ["changed the assignment", "grey"],
  edited: ["edited it", "grey"],
  ready: ["made it ready", "teal"],
  waiting: ["made it wait", "grey"],
  answered: ["answered", "teal"],
  note: ["added a note", "teal"],
  conflict: ["sent it back with a merge conflict", "amber"],
  escalated: ["passed the review to the operator", "amber"],
  attempt_failed: ["gave up this attempt", "red"],
  claimed: ["claimed it", "blue"],
  review_claimed: ["began the review", "violet"],
  lapsed: ["let the lease run out", "red"],
  taken_over: ["took it over", "blue"],
  progress: ["reported progress", "blue"],
  blocked: ["is blocked", "amber"],
  output: ["attached output", "blue"],
  finding: ["shared a finding", "blue"],
  submitted: ["submitted it for review", "violet"],
  audit: ["audited it", "violet"],
  reopened: ["sent it back for rework", "amber"],
  completed: ["marked it completed", "green"],
  failed: ["marked it failed", "red"],
  released: ["released it", "grey"],
  cancelled: ["cancelled it", "grey"],
  retried: ["reopened it", "teal"],
};

/** The events that `task.show` left out, as many pages of them as were asked for. */
async function loadEarlier({ task, cursor }: TaskDetail, pages: number, signal: AbortSignal) {
  const found = { events: [] as TimelineEvent[], cursor };
  for (let page = 0; page < pages && found.cursor !== null; page++) {
    const earlier = await call("task.show", { task_id: task.task_id, cursor: found.cursor }, signal);
    found.events = [...earlier.timeline, ...found.events];
    found.cursor = earlier.cursor;
  }
  return found;
}

export function Timeline({ detail }: { detail: TaskDetail }) {
  const [pages, setPages] = useState(0);
  const cut = useLoad(`${detail.cursor} ${pages}`, (signal) => loadEarlier(detail, pages, signal), []).data;
  const events = [...(cut?.events ?? []), ...detail.timeline];
  const loadMore = (cut ?? detail).cursor !== null && (
    <button type="button" class="more" onClick={() => setPages(pages + 1)}>
      Load earlier events
    </button>
  );
  const [shown, earlier] = useGrowing(events.length, 100, "earlier event");
  const headings = new Map(claimsIn(events).map(({ at, label }) => [at, label]));
  const first = Math.max(0, events.length - shown);
  return (
    <Panel title="Timeline" aside={earlier || loadMore}>
      <ol class="timeline">
        {events.slice(first).map((event, at) => (
          <Entry key={first + at} event={event} heading={headings.get(first + at)} />
        ))}
      </ol>
    </Panel>
  );
}

const inBrief = (value: unknown) =>
  value === null || value === undefined ? "none" : oneLine(typeof value === "string" ? value : stringifyJson(value));

function Entry({ event, heading }: { event: TimelineEvent; heading: string | undefined }) {
  const [what, tone] = wordings[event.event];
  return (
    <li class={`tone-${tone}`}>
      {heading && <h3>{heading}</h3>}
      <div class="event">
        <span>
          <strong>{event.agent}</strong> {what}
          {event.from && ` from ${event.from}`}
          {event.event === "progress" && event.progress_pct !== undefined && `: ${event.progress_pct}%`}
        </span>
        <span class="muted small end">
          <Ago time={event.timestamp} />
        </span>
      </div>
      <Prose text={event.message} />
      <List class="bullets" items={event.blockers ?? []}>
        {(blocker) => <Prose text={blocker} />}
      </List>
      <List class="chips mono" items={event.artifacts ?? []}>
        {oneLine}
      </List>
      <Prose text={event.last_report && `Its last report: ${event.last_report}`} />
      <List class="muted" items={Object.entries(event.new ?? {})}>
        {([name, value]) => (
          <>
            {labelOf(name)}: <del>{inBrief(event.old?.[name])}</del> → {inBrief(value)}
          </>
        )}
      </List>
      <AddedFields fields={event.extra} />
      {event.output && <Output output={event.output} />}
      {event.audit && <Audit audit={event.audit} />}
      {event.finding && <Finding finding={event.finding} since={event} />}
    </li>
  );
}
