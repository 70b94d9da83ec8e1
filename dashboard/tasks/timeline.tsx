import type { TimelineEvent } from "../../src/fleet/tasks/task-event.js";
import { List, oneLine, Prose, useGrowing } from "../parts/agent-text.js";
import type { Tone } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { Audit } from "../records/audit.js";
import { Finding } from "../records/finding.js";
import { Output } from "../records/output.js";

const wordings: Record<TimelineEvent["event"], [what: string, tone: Tone]> = {
  assigned: ["assigned it", "grey"],
  changed: ["changed the assignment", "grey"],
  ready: ["completed its last dependency", "teal"],
  edited: ["edited it", "grey"],
  waiting: ["left it waiting", "grey"],
  answered: ["answered", "teal"],
  note: ["left a note", "grey"],
  conflict: ["met a merge conflict", "amber"],
  escalated: ["handed the review to the operator", "amber"],
  attempt_failed: ["failed this attempt", "red"],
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

export function Timeline({ events }: { events: TimelineEvent[] }) {
  const [shown, earlier] = useGrowing(events.length, 100, "earlier event");
  const first = Math.max(0, events.length - shown);
  return (
    <Panel title="Timeline" aside={earlier}>
      <ol class="timeline">
        {events.slice(first).map((event, at) => (
          <Entry key={first + at} event={event} startsAttempt={event.attempt !== events[first + at - 1]?.attempt} />
        ))}
      </ol>
    </Panel>
  );
}

function Entry({ event, startsAttempt }: { event: TimelineEvent; startsAttempt: boolean }) {
  const [what, tone] = wordings[event.event];
  return (
    <li class={`tone-${tone}`}>
      {startsAttempt && event.attempt !== undefined && <h3>Attempt {event.attempt}</h3>}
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
      {event.output && <Output output={event.output} />}
      {event.audit && <Audit audit={event.audit} />}
      {event.finding && <Finding finding={event.finding} />}
    </li>
  );
}
