import { invalid } from "../../src/errors.js";
import { act } from "../api/act.js";
import { ownName } from "../api/session.js";
import type { Form, Typed } from "./draft.js";
import { numberOf } from "./field.js";
import { type Subject, taskForm } from "./task-forms.js";

const findingsIn = ({ findings = "", severity }: Typed) =>
  findings.split("\n").flatMap((line) => (line.trim() ? [{ severity, description: line.trim() }] : []));

/** With the attempt that was on screen, so that a verdict never falls on work that was submitted since. */
async function audit({ task_id, attempt }: Subject, verdict: string, typed: Typed): Promise<void> {
  const overall_score = typed.overall_score && numberOf(typed.overall_score);
  const report = { task_id, attempt, reviewed_by: ownName(), verdict, findings: findingsIn(typed), overall_score };
  await act("task.audit", report as never);
}

const fields = (placeholder: string, severity: string, score: string) => [
  { name: "findings", label: "Findings", type: "lines" as const, placeholder },
  {
    name: "severity",
    label: "Severity",
    choices: ["critical", "high", "medium", "low", "info"],
    initial: severity,
    isHalf: true,
  },
  { name: "overall_score", label: "Score out of 100", initial: score, isHalf: true },
];

export const approveForm = (task: Subject): Form =>
  taskForm(task, {
    title: "Approve this work?",
    verb: "Approve",
    effect: "It passes this stage of its review. Any findings go with it as warnings.",
    fields: fields("Optional, one on each line", "low", "100"),
    run: (typed) => audit(task, typed.findings ? "pass_with_warnings" : "pass", typed).then(() => "Approved"),
  });

export const rejectForm = (task: Subject): Form =>
  taskForm(task, {
    title: "Reject this work?",
    verb: "Reject",
    effect: "It goes back with your findings, which uses up an attempt.",
    fields: fields("What must change, one on each line", "high", "0"),
    async run(typed) {
      if (!typed.findings) throw invalid("No findings", [{ path: "findings", message: "Say what must change." }]);
      await audit(task, "fail", typed);
      return "Rejected";
    },
  });
