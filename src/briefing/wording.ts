import { stringifyJson } from "../json/stringify.js";
import { visibleJson } from "../text/invisible.js";
import { type CommandSetting, commandLine, flagWords, type HeldTask, nextCommands } from "./command-lines.js";
import { toolCall, toolName } from "./tool-calls.js";

type Input = Record<string, unknown>;

/** How a door words what to do next: as command lines or as tool calls. */
export interface Wording {
  call(operation: string, input?: Input): string;
  /** The ways to report on a held task, the one that finishes it first. */
  reports(held: HeldTask): string[];
}

/** What a next step needs beside the task. Words in capitals are for the reader to replace. */
const toFillIn: Record<string, Input> = {
  "task.answer": { message: "ANSWER" },
  "task.note": { message: "NOTE" },
  "task.assign": { assigned_to: "AGENT", title: "TITLE", description: "DESCRIPTION" },
  "task.audit": { verdict: "VERDICT", overall_score: 100, findings: [] },
  "task.edit": { FIELD: "VALUE" },
};

/** The fields that commands take by position. */
const positional = new Set(["task_id", "key", "message_id", "query", "target"]);

const finishesFirst = (a: { purpose: string }, b: { purpose: string }) =>
  Number(b.purpose === "finish") - Number(a.purpose === "finish");

export function asCommands(setting: Partial<CommandSetting>): Wording {
  return {
    call(operation, input) {
      const words = Object.entries({ ...input, ...toFillIn[operation] }).flatMap(([field, value]) => {
        const word = typeof value === "string" ? value : stringifyJson(value);
        const flag = `--${field.replaceAll("_", "-")}`;
        if (value === true) return [flag];
        return positional.has(field) && operation !== "task.assign" && !word.startsWith("-")
          ? [word]
          : flagWords(flag, word);
      });
      return commandLine([...operation.split("."), ...words], setting);
    },
    reports: (held) =>
      nextCommands(held, setting)
        .sort(finishesFirst)
        .map(({ purpose, command }) => `${purpose}: ${command}`),
  };
}

/** The operations that share a tool with another. */
const sharedTools: Record<string, string> = {
  keys: "read",
  "task.list": "task.show",
  "agent.list": "task.show",
  "mail.thread": "mail.inbox",
  "finding.retire": "finding.share",
};
const managing = /^task\.(release|note|answer|edit|cancel|retry)$/;

function callTool(operation: string, input?: Input): string {
  const [, action] = managing.exec(operation) ?? [];
  const tool = action ? "task.manage" : (sharedTools[operation] ?? operation);
  if (!input) return toolName(tool);
  const given = operation === "mail.ack" ? { message_ids: [input.message_id] } : input;
  const rest = action === "edit" ? { changes: toFillIn[operation] } : toFillIn[operation];
  return visibleJson(toolCall(tool, { ...(action && { action }), ...given, ...rest }));
}

export const asToolCalls: Wording = {
  call: callTool,
  reports({ task_id, attempt, review }) {
    if (review) {
      const pass = { task_id, attempt, verdict: "pass", overall_score: 100, findings: [] };
      return [
        `pass: ${visibleJson(toolCall("task.audit", pass))}`,
        "fail: the same call with verdict fail, and each problem in findings",
      ];
    }
    return [
      `finish: ${callTool("task.update", { task_id, attempt, status: "completed", message: "RESULT" })}`,
      "progress or trouble: the same call with status in_progress, blocked (to ask a question) or failed",
      `leave a note for whoever comes next: ${callTool("task.note", { task_id })}`,
      `hand back: ${callTool("task.release", { task_id, attempt })}`,
    ];
  },
};
