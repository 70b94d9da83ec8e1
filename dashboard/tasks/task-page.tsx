import { ownFields } from "../../src/fleet/tasks/task-view.js";
import type { TaskDetail } from "../../src/fleet/tasks/views/show-task.js";
import { assignForm } from "../actions/assignment-forms.js";
import { FormButton } from "../actions/form.js";
import { MessageButton } from "../actions/message-form.js";
import { NextSteps, OtherActions } from "../actions/task-buttons.js";
import { mayWrite } from "../api/session.js";
import { useQuery } from "../api/use-query.js";
import type { Desk, Letter } from "../mail/desk.js";
import { LetterView } from "../mail/letter.js";
import { List, oneLine, Prose } from "../parts/agent-text.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { looks, problemTones, StateBadge, StateIcon } from "../parts/marks.js";
import { Page, Panel } from "../parts/page.js";
import { AddedFields } from "../records/added-fields.js";
import { Details, Stages } from "./details.js";
import { Dependencies, Subtasks } from "./linked-tasks.js";
import { LiveOutput } from "./live-output.js";
import { personOn, TaskFlags } from "./task-flags.js";
import { taskLayouts } from "./tasks-page.js";
import { Timeline } from "./timeline.js";
import { Why } from "./why.js";

export function TaskPage({ id, desk }: { id: string; desk: Desk | undefined }) {
  // Retiring a finding on its timeline changes only a key.
  const query = useQuery("task.show", { task_id: id }, ["task", "key"]);
  const task = query.data?.task;
  const summary = task && (
    <>
      <StateBadge state={task.state} />
      <TaskFlags task={task} />
      <span class="mono">{id}</span>
    </>
  );
  const isMissing = query.error?.code === "not_found";
  const assign = isMissing && mayWrite() && (
    <FormButton form={() => assignForm(id)} isPrimary>
      Assign it
    </FormButton>
  );
  const letters = desk?.letters.filter(({ task_id }) => task_id === id) ?? [];
  return (
    <Page
      title={oneLine(task?.title || id)}
      back={{ views: taskLayouts, label: "Tasks" }}
      summary={summary}
      actions={query.data ? <Actions detail={query.data} /> : assign}
    >
      {isMissing ? (
        <div class="panel">
          <Empty icon={looks.missing.icon} title="There is no task with this id">
            Tasks that depend on it wait until it is assigned and completed.
          </Empty>
        </div>
      ) : (
        <Loaded query={query}>{(detail) => <Detail detail={detail} letters={letters} />}</Loaded>
      )}
    </Page>
  );
}

function Actions({ detail }: { detail: TaskDetail }) {
  const { task } = detail;
  return (
    <>
      <MessageButton label="Message" recipient={personOn(task)} subject={oneLine(task.title)} task_id={task.task_id} />
      <OtherActions task={task} standing={detail} />
    </>
  );
}

function Detail({ detail, letters }: { detail: TaskDetail; letters: Letter[] }) {
  const { task, dependants, timeline } = detail;
  const added = ownFields(task);
  return (
    <>
      <section
        class={`callout tone-${task.attention ? problemTones[task.attention] : looks[task.state].tone}`}
        aria-label="Standing"
      >
        <StateIcon state={task.state} />
        <p>
          <Why task={task} standing={detail} />
        </p>
        <NextSteps task={task} standing={detail} />
      </section>
      <div class="columns">
        <div class="stack">
          {letters.length > 0 && (
            <Panel title="In your inbox">
              <List class="rows messages" items={letters}>
                {(letter) => <LetterView key={letter.message_id} letter={letter} />}
              </List>
            </Panel>
          )}
          {task.description && (
            <Panel title="Description">
              <div class="padded">
                <Prose text={task.description} />
              </div>
            </Panel>
          )}
          {task.attempt > 0 && <LiveOutput task={task} timeline={timeline} />}
          <Subtasks detail={detail} />
          {task.dependencies.length + dependants.length > 0 && <Dependencies detail={detail} />}
          <Timeline detail={detail} />
        </div>
        <div class="stack">
          <Details task={task} />
          {task.stages.length > 0 && <Stages task={task} />}
          {Object.keys(added).length > 0 && (
            <Panel title="Added fields">
              <AddedFields fields={added} />
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}
