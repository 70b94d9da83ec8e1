import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { isDeadEnd } from "../../src/fleet/tasks/rules/explain.js";
import type { GraphTask } from "../../src/fleet/tasks/views/neighbourhood.js";
import { oneLine } from "../parts/agent-text.js";
import { looks, problemTones, StateIcon } from "../parts/marks.js";
import { labelOf } from "../parts/wording.js";
import { taskHref } from "../shell/route.js";
import { layOut, linksOf, NODE } from "./graph-layout.js";

/** Whether its arrows to stuck tasks are why they are stuck. */
export const holdsUp = (task: GraphTask): boolean => isDeadEnd(task) || task.attention === "stuck";

/** Arrows run from a task to those that wait for it. */
export function DependencyGraph(props: { tasks: GraphTask[]; current?: string | undefined }) {
  // In order of id, so that a change of state moves nothing.
  const tasks = props.tasks.toSorted((a, b) => (a.task_id < b.task_id ? -1 : 1));
  const links = linksOf(tasks);
  const { width, height, corners, edges } = useMemo(() => layOut(links), [JSON.stringify(links)]);

  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const corner = corners[tasks.findIndex(({ task_id }) => task_id === props.current)];
    const view = frame.current;
    if (!corner || !view) return;
    view.scrollTo(corner.x - (view.clientWidth - NODE.width) / 2, corner.y - (view.clientHeight - NODE.height) / 2);
  }, [props.current]);

  return (
    <div class="graph" ref={frame}>
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0L6 3L0 6z" />
          </marker>
          {edges.map(({ from, to, path }) => {
            const isBroken = holdsUp(tasks[from] as GraphTask) && tasks[to]?.attention === "stuck";
            return <path key={`${from} ${to}`} d={path} class={isBroken ? "edge broken" : "edge"} />;
          })}
        </svg>
        {tasks.map((task, at) => (
          <a
            key={task.task_id}
            href={taskHref(task.task_id)}
            class={`node ${task.attention ? `tone-${problemTones[task.attention]}` : `${task.state} tone-${looks[task.state].tone}`}`}
            aria-current={task.task_id === props.current ? "true" : undefined}
            title={[task.title, task.task_id, task.holder ?? task.assigned_to]
              .flatMap((text) => (text ? oneLine(text) : []))
              .join("\n")}
            style={{
              left: `${corners[at]?.x}px`,
              top: `${corners[at]?.y}px`,
              width: `${NODE.width}px`,
              height: `${NODE.height}px`,
            }}
          >
            <StateIcon state={task.state} />
            <span class="title two-lines">{oneLine(task.title || task.task_id)}</span>
            <Caption task={task} />
          </a>
        ))}
      </div>
    </div>
  );
}

/** Long names tend to differ at their ends, so a cut falls in the middle. */
const END_KEPT = 5;

function Caption({ task: { attention, state, holder, assigned_to } }: { task: GraphTask }) {
  const name = Array.from(holder ?? assigned_to ?? "");
  const end = name.splice(-END_KEPT).join("");
  return (
    <span class="muted small">
      <span class="clipped">
        {labelOf(attention ?? state)}
        {end && ` · ${name.join("")}`}
      </span>
      <span class="whole">{end}</span>
    </span>
  );
}
