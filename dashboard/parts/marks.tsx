// The small signs that every view shares, so that a state looks the same wherever it appears.
import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleQuestionMark,
  CircleSlash,
  CircleX,
  Eye,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Problem } from "../../src/fleet/tasks/task-view.js";
import type { GraphTask } from "../../src/fleet/tasks/views/neighbourhood.js";
import { labelOf, wholePercent } from "./wording.js";

export type Tone = "grey" | "teal" | "blue" | "amber" | "violet" | "green" | "red";
type State = GraphTask["state"];

export const looks: Record<State, { tone: Tone; icon: LucideIcon }> = {
  waiting: { tone: "grey", icon: CircleDashed },
  ready: { tone: "teal", icon: Circle },
  in_progress: { tone: "blue", icon: CircleDot },
  blocked: { tone: "amber", icon: CirclePause },
  in_review: { tone: "violet", icon: Eye },
  completed: { tone: "green", icon: CircleCheck },
  failed: { tone: "red", icon: CircleX },
  cancelled: { tone: "grey", icon: CircleSlash },
  missing: { tone: "red", icon: CircleQuestionMark },
};

export function Badge({ tone = "grey", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

/** `named` is for where no text beside it gives the state. */
export function StateIcon({ state, named }: { state: State; named?: boolean }) {
  const { tone, icon: Icon } = looks[state];
  return <Icon class={`toned tone-${tone}`} {...(named && { role: "img", "aria-label": labelOf(state) })} />;
}

export function StateBadge({ state }: { state: State }) {
  return (
    <Badge tone={looks[state].tone}>
      <StateIcon state={state} />
      {labelOf(state)}
    </Badge>
  );
}

export const problemTones: Record<Problem, Tone> = {
  lapsed: "red",
  failed: "red",
  stuck: "red",
  blocked: "amber",
  overdue: "amber",
};

export function ProblemBadge({ problem }: { problem: Problem }) {
  return <Badge tone={problemTones[problem]}>{labelOf(problem)}</Badge>;
}

/** Only a raised priority is worth the eye's time. */
export function Priority({ priority }: { priority: string }) {
  if (priority !== "critical" && priority !== "high") return null;
  return <span class={`priority tone-${priority === "critical" ? "red" : "amber"}`}>{labelOf(priority)}</span>;
}

export function Meter({ percent, label, tone = "blue" }: { percent: number; label: string; tone?: Tone }) {
  return (
    <span class={`meter tone-${tone}`}>
      <span class="track" aria-hidden="true">
        <span style={{ width: `${percent}%` }} />
      </span>
      <span class="unseen">{label} </span>
      {wholePercent(percent)}%
    </span>
  );
}

export function Avatar({ name }: { name: string }) {
  const [first = "", ...rest] = name;
  const number = /\d{1,2}$/.exec(name.slice(first.length))?.[0];
  return (
    <span class="avatar" aria-hidden="true">
      {first.toUpperCase() + (number ?? rest[0] ?? "")}
    </span>
  );
}
