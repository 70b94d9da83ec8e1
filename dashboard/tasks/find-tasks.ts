import type { TaskFilter } from "../../src/fleet/tasks/views/list-tasks.js";
import type { OutputOf } from "../../src/operations/table.js";
import { call } from "../api/request.js";
import type { Params } from "../shell/route.js";

/** The filters of the address as those of `task.list`. */
export const filterOf = ({ state, assignee, assigner, attention, parent }: Params) =>
  ({ state, involving: assignee, assigned_by: assigner, attention, parent }) as TaskFilter;

export const findTasks = (params: Params, limit: number, signal: AbortSignal): Promise<OutputOf<"task.list">> =>
  call("task.list", { ...filterOf(params), limit, cursor: params.cursor }, signal);
