import { Sparkles } from "lucide-preact";
import type { Board } from "../../src/fleet/board.js";
import { taskStates } from "../../src/fleet/tasks/task.js";
import { AssignButton } from "../actions/assignment-forms.js";
import { PauseButton } from "../actions/fleet-forms.js";
import { MessageButton } from "../actions/message-form.js";
import type { Query } from "../api/use-query.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { looks, StateIcon } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { counted, formatCount, labelOf } from "../parts/wording.js";
import { href, type Params } from "../shell/route.js";
import { ActivityChart, useActivity } from "./activity-chart.js";
import { Agents, hasActed, isWorking } from "./agents.js";
import { Alarms } from "./alarms.js";
import { Approvals } from "./approvals.js";
import { Attention } from "./attention.js";
import { Spending, useSpending } from "./spending.js";

const totalOf = ({ counts }: Board) => taskStates.reduce((sum, state) => sum + counts[state], 0);

function summaryOf(board: Board): string {
  const { counts } = board;
  const agents = board.agents.filter(hasActed);
  if (agents.length === 0) return "Waiting for the first agent";
  const working = `${agents.filter(isWorking).length} of ${counted(agents.length, "agent")} working`;
  const total = totalOf(board);
  return total === 0 ? working : `${working} · ${formatCount(counts.completed)} of ${counted(total, "task")} completed`;
}

export function Overview({ board: query, params }: { board: Query<Board>; params: Params }) {
  // Asked for beside the board, and not once it has come.
  const activity = useActivity(params.span);
  const spending = useSpending();
  const actions = (
    <>
      <PauseButton />
      <MessageButton label="New message" />
      <AssignButton />
    </>
  );
  return (
    <Page title="Overview" summary={query.data && summaryOf(query.data)} actions={actions}>
      <Loaded query={query}>
        {(board) => (
          <>
            <Alarms alerts={board.alerts} floods={board.floods} />
            <StateCounts counts={board.counts} />
            <div class="columns overview">
              {totalOf(board) === 0 ? (
                <div class="panel">
                  <NoTasks />
                </div>
              ) : (
                <div class="stack">
                  <Attention board={board} isOpen={params.attention === "all"} />
                  <Approvals approvals={board.approvals} />
                  <ActivityChart query={activity} span={params.span} />
                </div>
              )}
              <div class="stack">
                <Spending query={spending} />
                <Agents agents={board.agents} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function NoTasks() {
  const command = 'memory-sync task assign --assigned-to research --title "Say hello" --description "A first task"';
  return (
    <Empty icon={Sparkles} title="No tasks yet" command={command}>
      Assign one here or from a terminal, and it appears at once.
    </Empty>
  );
}

function StateCounts({ counts }: Pick<Board, "counts">) {
  const present = taskStates.filter((state) => counts[state] > 0);
  return (
    <section class="panel state-counts" aria-label="Tasks by state">
      {taskStates.map((state) => (
        <a key={state} href={href("list", { state })} class={counts[state] === 0 ? "none" : undefined}>
          <span class="row">
            <StateIcon state={state} />
            {labelOf(state)}
          </span>{" "}
          <strong>{formatCount(counts[state])}</strong>
        </a>
      ))}
      <div class="shares" aria-hidden="true">
        {present.map((state) => (
          <span key={state} class={`tone-${looks[state].tone}`} style={{ flexGrow: counts[state] }} />
        ))}
      </div>
    </section>
  );
}
