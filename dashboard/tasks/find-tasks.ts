import type { InputOf, OutputOf } from "../../src/operations/table.js";
import { call } from "../api/request.js";
import type { Params } from "../shell/route.js";

/** The filters of the address as those of `task.list`. */
export const filtersOf = ({ state, assignee, attention, parent }: Params) =>
  ({ state, assigned_to: assignee, attention, parent }) as InputOf<"task.list">;

/** An agent's tasks are also those that it holds through a role or as a reviewer. They come first. */
export async function findTasks(params: Params, limit: number, signal: AbortSignal): Promise<OutputOf<"task.list">> {
  const { assigned_to, ...filters } = filtersOf(params);
  const [assigned, held] = await Promise.all([
    call("task.list", { ...filters, assigned_to, limit, cursor: params.cursor }, signal),
    assigned_to && !params.cursor
      ? call("task.list", { ...filters, holder: assigned_to, limit: 500 }, signal)
      : undefined,
  ]);
  const others = held?.tasks.filter((task) => task.assigned_to !== assigned_to) ?? [];
  return { ...assigned, tasks: [...others, ...assigned.tasks] };
}
