// A task as it is stored, which makes this file part of the store's format. An absent field has its zero value.
import { LANDING } from "../../config/fleet-settings.js";
import { OPERATOR } from "../../memory/calls/call.js";
import type { AuditReport, BuilderOutput, TaskAssignment } from "../../schemas/records.js";
import type { Branch, TaskEvent, Usage } from "./task-event.js";

export const taskStates = [
  "waiting",
  "ready",
  "in_progress",
  "blocked",
  "in_review",
  "completed",
  "failed",
  "cancelled",
] as const;
export type TaskState = (typeof taskStates)[number];

export const DEFAULT_LEASE_MS = 30 * 60_000;
export const DEFAULT_MAX_ATTEMPTS = 3;

/** The last stage of a task that was submitted with a branch, and the name that claims it. */
export { LANDING };

/** A state, with the fields that exist only in it. `move` sets them together. */
export type Position =
  | { state: "waiting" | "ready" | "in_review"; holder?: undefined; leaseEnd?: undefined; finished?: undefined }
  | { state: "in_progress" | "in_review"; holder: string; leaseEnd: number; finished?: undefined }
  | { state: "blocked"; holder: string; leaseEnd?: undefined; finished?: undefined }
  | { state: "completed" | "failed" | "cancelled"; holder?: undefined; leaseEnd?: undefined; finished: number };

/** How an attempt ended without a result. "handed_back" is the holder's own release. */
export const losses = ["cancelled", "lapsed", "released", "handed_back", "reassigned", "answered"] as const;
export type Loss = (typeof losses)[number];

export type ToldCause = "question" | "approval" | "failure" | "lapse" | "overdue";

/** One run of a repeating task. */
export interface Run {
  /** The id of the first run. */
  series: string;
  number: number;
  zone: string;
  /** When it was due, and when it was first claimed. */
  at: number;
  started?: number;
  /** The id of the run after it, once that has been made. */
  next?: string;
}

export interface TaskFacts {
  /** Absent on a task that was last saved in format 1. */
  v?: 2 | undefined;
  assignment: TaskAssignment;
  /** Priority, deadline and age as one sortable string. */
  rank: string;
  created: number;
  updated: number;
  /** The latest events. Earlier ones are in `pages` entries of their own, so an update costs the same at any age. */
  events: TaskEvent[];
  pages?: number | undefined;
  /** It has a handover entry. */
  story?: true | undefined;
  /** The deadline as an instant, fixed in its writer's time zone. */
  due?: number | undefined;
  run?: Run | undefined;

  // What keeps it from being claimed.
  /** A delay, a back-off or a schedule. */
  notBefore?: number | undefined;
  /** A dependency is not completed. */
  unmet?: true | undefined;
  /** How many are open. Present, if only as 0, on a task that has had any. */
  subtasks?: number | undefined;

  // Attempts.
  /** Rises with every claim, reviews included, and never resets. */
  attempt: number;
  leaseMs?: number | undefined;
  /** When the attempt runs out of time. While it is blocked, `timeLeft` stands in its place. */
  timeoutAt?: number | undefined;
  timeLeft?: number | undefined;
  /** The latest claim said that `task.submit` ends its attempt. */
  defers?: true | undefined;
  /** Its holder has reported it completed, which waits for that. */
  awaitsSubmit?: true | undefined;
  /** Since the last retry: attempts at the work that went wrong, reviews that gave no verdict, merge conflicts. */
  spent?: number | undefined;
  reviewsSpent?: number | undefined;
  conflicts?: number | undefined;
  /** The latest attempts that ended without a result. */
  lost?: [attempt: number, how: Loss][] | undefined;
  /** The holder of the current attempt, when it did not close that itself. */
  dropped?: string | undefined;
  /** Agents with a superseded attempt that they never closed; their reports must name an attempt. */
  unclosed?: string[] | undefined;
  /** The revision of each context key at the claim; 0 for an absent one. */
  seen?: number[] | undefined;

  // Review.
  /** The assignment's `review_by`, or the default from the assigner's settings. */
  reviewers?: string[] | undefined;
  /** Assignees that are also the only agent who can review a stage. They may not take the work. */
  soleReviewers?: string[] | undefined;
  /** The index of the stage under way. */
  stage?: number | undefined;
  /** This stage's reviewer kept giving no verdict, so it is the operator's. */
  escalated?: true | undefined;
  /** Who last reported it completed. */
  worker?: string | undefined;
  /** It was sent back, and no new work has been submitted since. */
  rework?: true | undefined;

  // What was reported.
  progress?: number | undefined;
  message?: string | undefined;
  blockers?: string[] | undefined;
  artifacts?: string[] | undefined;
  output?: BuilderOutput | undefined;
  branch?: Branch | undefined;
  audit?: AuditReport | undefined;
  /** What earlier stages found, and passed all the same. */
  warnings?: AuditReport["findings"] | undefined;
  /** The audit is from neither a reviewer nor the assigner, so its findings are not work to do. */
  unsolicited?: true | undefined;
  usage?: Usage | undefined;

  /** The operator's notices that stand, each as its inbox key. */
  told?: Partial<Record<ToldCause, string>> | undefined;
}

export type Task = TaskFacts & Position;
export type LeasedTask = Extract<Task, { leaseEnd: number }>;
export type FinishedTask = Extract<Task, { finished: number }>;

export const idOf = (task: Task): string => task.assignment.task_id;
export const isFinished = (task: Task): task is FinishedTask =>
  task.state === "completed" || task.state === "failed" || task.state === "cancelled";
export const hasLapsed = (task: Task, now: number): boolean => task.leaseEnd !== undefined && task.leaseEnd <= now;
export const isOverdue = (task: Task, now: number): boolean =>
  task.due !== undefined && task.due < now && !isFinished(task);
export const maxAttemptsOf = (task: Task): number => task.assignment.max_attempts ?? DEFAULT_MAX_ATTEMPTS;
export const dependenciesOf = ({ dependencies }: TaskAssignment): string[] =>
  dependencies?.length ? [...new Set(dependencies)] : [];

/** Who must pass the work, in order. */
export const stagesOf = ({ reviewers = [], branch }: Task): string[] => (branch ? [...reviewers, LANDING] : reviewers);

export const isLanding = (task: Task): boolean =>
  task.state === "in_review" && !task.escalated && (task.stage ?? 0) === (task.reviewers?.length ?? 0);

/** The agent or role whose turn it is. */
export function addresseeOf(task: Task): string {
  if (task.state !== "in_review") return task.assignment.assigned_to;
  return task.escalated ? OPERATOR : (task.reviewers?.[task.stage ?? 0] ?? LANDING);
}

/** The last audit's findings, if they are work to do. */
export const findingsOf = ({ audit, unsolicited }: Task): AuditReport["findings"] =>
  audit && !unsolicited ? audit.findings : [];
