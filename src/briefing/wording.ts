import { visibleJson } from "../text/invisible.js";
import { type CommandSetting, commandLine, flagWords, type HeldTask, nextCommands } from "./command-lines.js";
import { toolCall, toolName } from "./tool-calls.js";

/** How a briefing words what to do next: as command lines or as tool calls. */
export interface Wording {
  /** With at most one field. */
  call(operation: string, field?: string, value?: string): string;
  /** The ways to report on a held task, the one that finishes it first. */
  reports(held: HeldTask): string[];
}

const finishesFirst = (a: { purpose: string }, b: { purpose: string }) =>
  Number(b.purpose === "finish") - Number(a.purpose === "finish");

export function asCommands(setting: CommandSetting): Wording {
  return {
    call(operation, field, value = "") {
      const given = field === undefined ? [] : value.startsWith("-") ? flagWords(flagOf(field), value) : [value];
      return commandLine([...operation.split("."), ...given], setting);
    },
    reports: (held) =>
      nextCommands(held, setting)
        .sort(finishesFirst)
        .map(({ purpose, command }) => `${purpose}: ${command}`),
  };
}

const flagOf = (field: string) => `--${field.replaceAll("_", "-")}`;

/** The operations that share a tool with another. */
const sharedTools: Record<string, string> = { "task.list": "task.show", "mail.thread": "mail.inbox" };

const visibleCall = (operation: string, input: object) => visibleJson(toolCall(operation, input));

export const asToolCalls: Wording = {
  call(operation, field, value) {
    const tool = sharedTools[operation] ?? operation;
    if (field === undefined) return toolName(tool);
    return visibleCall(tool, operation === "mail.ack" ? { message_ids: [value] } : { [field]: value });
  },
  reports({ task_id, attempt, review }) {
    const handBack = `hand back: ${visibleCall("task.manage", { action: "release", task_id, attempt })}`;
    if (review) {
      const pass = { task_id, attempt, verdict: "pass", overall_score: 100, findings: [] };
      return [
        `pass: ${visibleCall("task.audit", pass)}`,
        "fail: the same call with verdict fail, and each problem in findings",
        handBack,
      ];
    }
    return [
      `finish: ${visibleCall("task.update", { task_id, attempt, status: "completed", message: "RESULT" })}`,
      "progress or trouble: the same call with status in_progress, blocked or failed",
      handBack,
    ];
  },
};
