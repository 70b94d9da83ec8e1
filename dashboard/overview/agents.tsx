import { Bot } from "lucide-preact";
import type { Board, BoardTask } from "../../src/fleet/board.js";
import { AddAgentButton } from "../actions/fleet-forms.js";
import { List, oneLine } from "../parts/agent-text.js";
import { Empty } from "../parts/empty.js";
import { Avatar, Meter, ProblemBadge, StateIcon } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { taskHref } from "../shell/route.js";

type Agent = Board["agents"][number];

export const isWorking = ({ holding }: Agent): boolean =>
  holding.some((task) => !task.lapsed && task.state !== "blocked");

/** A fleet that has not named its agents is given five, and may use none of them. */
export const hasActed = ({ last_active, holding }: Agent): boolean => last_active !== null || holding.length > 0;

const rank = (agent: Agent) => (agent.holding.length > 0 ? 0 : 1);
const TASKS_SHOWN = 3;

export function Agents({ agents }: Pick<Board, "agents">) {
  const active = agents.filter(hasActed).sort((a, b) => rank(a) - rank(b));
  const filledRoles = new Set(active.flatMap(({ roles }) => roles));
  const unseen = agents.filter((agent) => !hasActed(agent) && !filledRoles.has(agent.id)).map(({ id }) => id);
  return (
    <Panel title="Agents" aside={<AddAgentButton />}>
      {active.length === 0 && (
        <Empty icon={Bot} title="No agent has been active">
          Each appears with its first read or write.
        </Empty>
      )}
      <List class="rows agents" items={active}>
        {(agent) => <AgentRow agent={agent} />}
      </List>
      {unseen.length > 0 && <p class="record-foot muted small">Not yet active: {oneLine(unseen.join(", "))}</p>}
    </Panel>
  );
}

function AgentRow({ agent }: { agent: Agent }) {
  const { id, holding, last_active } = agent;
  const roles = agent.roles.filter((role) => role !== id);
  return (
    <>
      <span class={isWorking(agent) ? "presence working" : "presence"}>
        <Avatar name={id} />
      </span>
      <div>
        <div class="row wrapping">
          <span class="title">{id}</span>
          <span class="muted small">{roles.join(", ")}</span>
          <span class="muted small end">
            {last_active && (
              <>
                active <Ago time={last_active} />
              </>
            )}
          </span>
        </div>
        {holding.slice(0, TASKS_SHOWN).map((task) => (
          <Held key={task.task_id} task={task} />
        ))}
        {holding.length > TASKS_SHOWN && <p class="muted">and {holding.length - TASKS_SHOWN} more</p>}
        {holding.length === 0 && <p class="muted">Holds no task</p>}
      </div>
    </>
  );
}

function Held({ task }: { task: BoardTask }) {
  const hasProgress = task.state === "in_progress" && task.progress_pct >= 0;
  return (
    <div class="row held">
      <StateIcon state={task.state} named />
      <a class="two-lines quiet" href={taskHref(task.task_id)}>
        {oneLine(task.title || task.task_id)}
      </a>
      <span class="end">
        {task.lapsed ? (
          <ProblemBadge problem="lapsed" />
        ) : (
          hasProgress && <Meter percent={task.progress_pct} label="Progress" />
        )}
      </span>
    </div>
  );
}
