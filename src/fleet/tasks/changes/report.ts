import type { Call } from "../../../memory/calls/call.js";
import { transact } from "../../../memory/calls/transact.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { type Claim, NextClaim } from "../claims/claim-task.js";
import type { Task } from "../task.js";
import { type TaskView, viewTask } from "../task-view.js";
import { abridgeReply } from "./abridge.js";

interface Reporter {
  agent: string;
  claimNext: boolean | undefined;
}

type Reply = { task: TaskView; warnings: string[]; next_claim?: Claim | null };

/** Commits a report, and with `claimNext` the agent's next claim, so that a busy worker makes one commit a task. */
export async function commitReport(
  call: Call,
  { agent, claimNext }: Reporter,
  report: (tx: Transaction) => Promise<{ task: Task; warnings: string[] }>,
): Promise<Reply> {
  const search = claimNext ? new NextClaim(call, agent) : undefined;
  const body = async (tx: Transaction): Promise<Reply> => {
    search?.begin();
    const { task, warnings } = await report(tx);
    const reply: Reply = { task: viewTask(task, tx.now), warnings };
    if (!search) return reply;
    reply.next_claim = (await search.take(tx, { leaseMs: task.leaseMs, deferSubmit: task.defers })) ?? null;
    return reply;
  };
  try {
    return (await transact(call, body, agent, abridgeReply(call))).result;
  } finally {
    if (search) await search.end();
  }
}
