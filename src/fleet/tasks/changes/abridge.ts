// A receipt names the tasks in a long reply, and a retry gets them as they then stand.
import type { Call } from "../../../memory/calls/call.js";
import type { Abridge } from "../../../memory/calls/receipts.js";
import { Transaction } from "../../../memory/calls/transaction.js";
import type { Claim } from "../claims/claim-task.js";
import { readContext } from "../claims/context.js";
import { loadTasks, mapTasks, noSuchTask } from "../entries/task-entries.js";
import { type TaskView, viewTask } from "../task-view.js";

type KeptClaim = Omit<Claim, "task" | "context"> & { task: string };

const keepClaim = ({ task, attempt, review }: Claim): KeptClaim => ({ task: task.task_id, attempt, review });

async function restoreClaim({ engine: { store } }: Call, kept: KeptClaim): Promise<Claim> {
  const reads = new Transaction(store, "");
  const [task] = await loadTasks(reads, [kept.task]);
  if (!task) throw noSuchTask(kept.task);
  return { ...kept, task: viewTask(task, reads.now), context: (await readContext(reads, task)).context };
}

export const abridgeClaim = (call: Call): Abridge<Claim | undefined, KeptClaim> => ({
  keep: (claim) => keepClaim(claim as Claim),
  restore: (kept) => restoreClaim(call, kept),
});

interface Reply {
  task: TaskView;
  tasks?: TaskView[];
  next_claim?: Claim | null;
}

type KeptReply = { task: string; tasks?: string[]; next_claim?: KeptClaim | null };

export const abridgeReply = <T extends Reply>(call: Call): Abridge<T, KeptReply> => ({
  keep: ({ task, tasks, next_claim, ...rest }) => ({
    ...rest,
    task: task.task_id,
    tasks: tasks?.map(({ task_id }) => task_id),
    next_claim: next_claim && keepClaim(next_claim),
  }),
  async restore({ task: id, tasks: ids, next_claim, ...rest }) {
    const [task, ...tasks] = await mapTasks(call.engine.store, [id, ...(ids ?? [])], (stored, now, each) => {
      if (!stored) throw noSuchTask(each);
      return viewTask(stored, now);
    });
    const next = next_claim !== undefined && { next_claim: next_claim && (await restoreClaim(call, next_claim)) };
    return { ...rest, task, ...(ids && { tasks }), ...next } as T;
  },
});
