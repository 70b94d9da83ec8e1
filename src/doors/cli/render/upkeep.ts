import type { AgentActivity } from "../../../operations/agents.js";
import { Layout, paragraphs } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { counted, fileSize, relative } from "./wording.js";

function agentTable(layout: Layout, agents: (AgentActivity & { id: string; roles?: string[] })[]): string {
  const rows = agents.map(({ id, roles = [], key_count, write_count, read_count, last_active }) => {
    return [
      id,
      roles.join(", "),
      ...[key_count, write_count, read_count].map(String),
      last_active ? relative(last_active) : "never",
    ];
  });
  const anyRoles = agents.some(({ roles }) => roles?.length);
  return layout.table(rows, { heading: ["AGENT", anyRoles ? "ROLES" : "", "KEYS", "WRITES", "READS", "LAST ACTIVE"] });
}

export const renderAgents: Renderer<"agent.list"> = ({ agents }, { terminal }) =>
  agentTable(new Layout(terminal), agents);

export const renderStats: Renderer<"stats"> = (stats, { terminal }) => {
  const layout = new Layout(terminal);
  const tasks = Object.entries(stats.tasks).flatMap(([state, count]) => (count > 0 ? [`${count} ${state}`] : []));
  const mail = Object.entries(stats.unacknowledged_mail).map(([recipient, count]) => `${count} for ${recipient}`);
  const agents = Object.entries(stats.agents).map(([id, activity]) => ({ id, ...activity }));
  const facts = layout.facts({
    Store: `${stats.location} (${stats.backend}, ${stats.exists ? fileSize(stats.size_bytes) : "not created yet"})`,
    Keys: String(stats.total_shared_keys),
    Tasks: tasks.join(", ") || "0",
    "Unread mail": mail.join(", ") || "0",
    Revision: `${stats.revision}, with ${counted(stats.total_events, "change")} in the log`,
    "Last change": stats.last_change && relative(stats.last_change, Date.parse(stats.now)),
  });
  return paragraphs(facts, agents.length > 0 && agentTable(layout, agents));
};

export const renderCleanup: Renderer<"cleanup"> = ({ removed, tasks_removed, messages_removed }) =>
  `Removed ${counted(removed, "expired key")}, ${counted(tasks_removed, "task")} and ${counted(messages_removed, "message")}.`;

export const renderCompacted: Renderer<"compact"> = ({ bytes_before, bytes_after }) =>
  `Compacted from ${fileSize(bytes_before)} to ${fileSize(bytes_after)}.`;
