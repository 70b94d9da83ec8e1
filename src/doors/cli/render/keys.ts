import type { ChangeView } from "../../../fleet/change-feed.js";
import { stringifyJson } from "../../../json/stringify.js";
import type { CommandContext } from "../command-context.js";
import { Layout, lines, type Row, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { moment, nextPage, relative } from "./wording.js";

export const renderKeys: Renderer<"keys"> = ({ keys, cursor }, { terminal }) => {
  if (keys.length === 0) return "No keys.";
  const anyExpires = keys.some(({ expires_at }) => expires_at);
  const rows = keys.map((entry) => [
    entry.key,
    entry.schema ?? entry.value_type,
    entry.agent_id,
    relative(entry.timestamp),
    entry.expires_at ? relative(entry.expires_at) : "",
    entry.preview.replace(/\s*\n\s*/g, " "),
  ]);
  const heading = ["KEY", "TYPE", "BY", "WRITTEN", anyExpires ? "EXPIRES" : "", "VALUE"];
  return lines(new Layout(terminal).table(rows, { heading, fit: true }), nextPage(cursor));
};

function gistOf(change: ChangeView): string {
  if (change.value === undefined) return "";
  if (change.kind === "task") return `${change.value.state}: ${change.value.message || change.value.title}`;
  if (change.kind === "message") return `to ${change.value.recipient}: ${change.value.subject}`;
  return change.kind === "key" ? stringifyJson(change.value) : "";
}

const whoAndWhen = ({ revision, timestamp, agent_id }: ChangeView): Row => [
  String(revision),
  styled("dim", moment(timestamp)),
  agent_id,
];

export function changeRow(change: ChangeView): Row {
  const { op, kind, key } = change;
  const verb = kind === "key" ? op : op === "write" ? kind : `${op} ${kind}`;
  return [...whoAndWhen(change), styled("cyan", verb), key, gistOf(change)];
}

export const renderHistory: Renderer<"history"> = ({ changes, cursor }, { terminal }) => {
  if (changes.length === 0) return "The log holds no change to this key.";
  const rows = changes.map((change) => [...whoAndWhen(change), change.op, gistOf(change)]);
  const heading = ["REVISION", "TIME", "BY", "CHANGE", "VALUE"];
  return lines(new Layout(terminal).table(rows, { heading, fit: true }), nextPage(cursor));
};

export function renderChanges(
  { changes, cursor }: { changes: ChangeView[]; cursor: number },
  { terminal }: CommandContext,
) {
  const heading = ["REVISION", "TIME", "BY", "CHANGE", "OF", "NOW"];
  const rows =
    changes.length > 0 ? new Layout(terminal).table(changes.map(changeRow), { heading, fit: true }) : "No changes.";
  return lines(rows, `To go on from here: --after ${cursor}`);
}
