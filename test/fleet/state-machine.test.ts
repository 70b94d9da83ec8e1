import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { backends } from "../support/backends.js";
import { audit } from "../support/records.js";

const agents = { lead: [], b1: ["builder"], b2: ["builder"], auditor: [], senior: [] };
const HOUR = 3_600_000;
const slot = fc.nat(4);
const step = fc.record({
  move: fc.constantFrom(
    ...["assign", "assign", "assign", "claim", "claim", "claim", "claim", "in_progress", "blocked", "answer", "edit"],
    ...["completed", "completed", "completed", "completed", "failed", "back off", "pass", "pass", "pass", "fail"],
    ...["release", "cancel", "retry", "retry", "wait", "cleanup", "pause", "resume", "resume", "inbox"],
  ),
  slot,
  other: slot,
  shape: fc.constantFrom("plain", "plain", "dependant", "dependant", "subtask", "later", "repeats", "timed", "due"),
  agent: fc.constantFrom("b1", "b2", "b1", "b2", "auditor", "senior"),
  stages: fc.constantFrom([], [], ["auditor"], ["auditor", "senior"]),
  attempt: fc.constantFrom("none", "current", "current", "earlier"),
  next: fc.boolean(),
});

// A claim by a report that also finishes the work passes through two states in one commit, as does a due task.
const working = ["in_progress", "blocked", "in_review", "completed", "failed"];
const open = ["waiting", "ready", "cancelled", ...working];
const allowedMoves = {
  absent: ["waiting", "ready", "in_progress"],
  waiting: open,
  ready: open,
  in_progress: open,
  blocked: open,
  in_review: ["waiting", "ready", "in_progress", "completed", "failed", "cancelled"],
  completed: ["absent"],
  failed: ["ready", "waiting", "cancelled", "absent"],
  cancelled: ["ready", "waiting", "absent"],
};
const refusals = ["invalid", "conflict", "forbidden", "not_found"];
const isOpen = ({ state }) => !["completed", "failed", "cancelled"].includes(state);

function callFor({ move, agent, stages, shape, next }, task_id, other, attempt, now, task) {
  const later = new Date(now + 1.5 * HOUR).toISOString();
  const fields = {
    plain: { priority: next ? "high" : "normal" },
    dependant: { dependencies: [other] },
    subtask: { parent: other },
    later: { not_before: later },
    repeats: { repeat: 5400 },
    timed: { timeout: 600 },
    due: { deadline: later },
  }[shape];
  const reporter = (attempt && task.holder) || agent;
  switch (move) {
    case "assign": {
      const common = { task_id, assigned_to: "builder", title: "t", description: "", max_attempts: 2 };
      return ["task.assign", { ...common, ...fields, review_by: stages }, "lead"];
    }
    case "edit":
      return ["task.edit", { task_id, ...(next ? { assigned_to: "b1" } : fields) }, "lead"];
    case "claim":
      return ["task.claim", {}, agent];
    case "cleanup":
    case "wait":
      return ["cleanup", { older_than: 5000 }, "lead"];
    case "cancel":
    case "retry":
      return [`task.${move}`, { task_id }, "lead"];
    case "answer":
      return ["task.answer", { task_id, message: "Yes" }, "lead"];
    case "release":
      return ["task.release", { task_id, attempt }, next ? "lead" : agent];
    case "pause":
      return ["pause", { target: agent }, "lead"];
    case "resume":
      return ["resume", {}, "lead"];
    case "inbox":
      return ["mail.inbox", { limit: 1000 }, "operator"];
    case "pass":
    case "fail": {
      const reviewed_by = (next && task?.reviewer) || "auditor";
      return ["task.audit", audit(move, { task_id, attempt, reviewed_by }), reviewed_by];
    }
    case "back off":
      return ["task.update", { task_id, status: "failed", retry_after: 5400, attempt }, reporter];
    default:
      return ["task.update", { task_id, status: move, attempt, claim_next: next }, reporter];
  }
}

/** The test's own idea of who can claim what, from the public views alone. */
function modelOfQueue(tasks, agent, paused) {
  if (paused.includes(agent)) return [];
  const names = [agent, ...agents[agent]];
  const isFree = (task) => {
    if (task.state === "in_review")
      return names.includes(task.reviewer) && (task.holder ? task.lapsed : !task.available_at);
    const isDue = !task.not_before || Date.parse(task.not_before) <= tasks.now;
    const canResume = task.lapsed && task.attempts_used < 1 && !isHeldUp(task, tasks) && isDue;
    return names.includes(task.assigned_to) && (task.state === "ready" || canResume);
  };
  const rankOf = (task) => [task.priority === "high" ? 0 : 1, task.deadline ?? "~", task.created_at].join(" ");
  return [...tasks.values()].filter(isFree).sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1));
}

const subtasksOf = ({ task_id }, tasks) =>
  [...tasks.values()].filter((each) => each.parent === task_id && isOpen(each));
const isHeldUp = (task, tasks) =>
  task.dependencies.some((id) => tasks.get(id)?.state !== "completed") || subtasksOf(task, tasks).length > 0;

function checkTask(task, before, tasks, { paused, verdicts }) {
  const { task_id, state, holder, attempt } = task;
  expect(task.open_subtasks).toBe(subtasksOf(task, tasks).length);
  if (state === "waiting" || state === "ready") {
    expect(state === "waiting").toBe(isHeldUp(task, tasks) || task.available_at !== null);
  }
  if (state !== "in_review") expect(holder !== null).toBe(state === "in_progress" || state === "blocked");
  else expect(holder).not.toBe(task.worker);
  expect(task.lease_expires_at !== null).toBe(holder !== null && state !== "blocked");
  if (task.timeout_at) expect(task.lease_expires_at <= task.timeout_at).toBe(true);
  if (task.attempts_used >= 2) expect(isOpen(task)).toBe(false);

  expect(attempt).toBeGreaterThanOrEqual(before?.attempt ?? 0);
  if (attempt > (before?.attempt ?? 0)) {
    // No task before its time, and no claim while paused.
    if (before?.available_at) expect(Date.parse(before.available_at)).toBeLessThanOrEqual(tasks.now);
    if (holder) expect(paused).not.toContain(holder);
  }
  // No skipped stage. The operator stands in for a reviewer that kept giving no verdict.
  if (state === "completed" && before?.state !== "completed") {
    const passed = (verdicts.get(task_id) ?? []).map((agent, at) => (agent === "operator" ? task.stages[at] : agent));
    expect(passed).toEqual(task.stages);
  }
  if (state !== "in_review" && state !== "completed") verdicts.delete(task_id);
}

function checkSchedules(tasks) {
  const runs = [...tasks.values()].filter((task) => task.repeat && isOpen(task));
  const series = runs.map(({ task_id }) => task_id.split("@")[0]);
  expect(series).toEqual([...new Set(series)]);
}

/** Each cause that holds has one notice in the operator's inbox, and no other has any. */
function checkNotices(messages, tasks) {
  const expected = [...tasks.values()].flatMap((task) =>
    Object.entries({
      question: task.state === "blocked",
      failure: task.state === "failed",
      lapse: task.lapsed,
      overdue: task.overdue,
      approval: task.reviewer === "operator",
    }).flatMap(([cause, holds]) => (holds ? `${task.task_id} ${cause}` : [])),
  );
  const told = messages.filter(({ cause }) => cause !== "stuck").map(({ task_id, cause }) => `${task_id} ${cause}`);
  expect(told.sort()).toEqual(expected.sort());
  const stuck = [...tasks.values()].filter(({ attention }) => attention === "stuck");
  expect(messages.some(({ cause }) => cause === "stuck")).toBe(stuck.length > 0);
}

test.each(backends)(
  "on $name, random moves keep to the rules, and the index agrees with a model",
  async ({ fresh }) => {
    let offset = 0;
    const options = { ...fresh(), agents, durability: "process", history: 20, clockOffset: () => offset };
    const connection = await connect(options, { cwd: process.cwd(), env: {} });
    const seed = Number(process.env.SEED ?? 6);
    const [movesSeen, verdicts] = [new Set(), new Map()];
    let tasks = Object.assign(new Map(), { now: Date.now() });
    let paused = [];
    for (const [at, next] of fc.sample(step, { seed, numRuns: 900, unbiased: true }).entries()) {
      // A sliding window of ids, so that there is always open work. A schedule's slot leads to its latest run.
      const idOf = (n) => `t${Math.floor(at / 50) + n}`;
      const runs = [...tasks.values()].filter(({ task_id }) => task_id.startsWith(`${idOf(next.slot)}@`));
      const id = runs.find(isOpen)?.task_id ?? idOf(next.slot);
      const current = tasks.get(id)?.attempt ?? 0;
      const attempt = { current: current || undefined, earlier: current > 1 ? current - 1 : undefined }[next.attempt];
      // Times that the test sets fall between its hours, so the seconds that it takes decide nothing.
      if (next.move === "wait") offset += HOUR;
      const [name, input, agent] = callFor(next, id, idOf(next.other), attempt, Date.now() + offset, tasks.get(id));
      const [expected] = name === "task.claim" ? modelOfQueue(tasks, agent, paused) : [];
      const place = `step ${at}: ${agent} ${name} ${JSON.stringify(input)}`;
      let [result, refusal] = [];
      try {
        result = await connection.call(name, input, { agent });
      } catch (error) {
        if (!refusals.includes(error.code)) throw error;
        refusal = error;
      }
      if (input.attempt < current) expect(refusal?.code, place).toBe("conflict");
      // The views cannot show that a review is on its last attempt, which a claim hands to the operator.
      if (name === "task.claim" && !(expected?.lapsed && expected.reviewer))
        expect(result?.task.task_id, place).toBe(expected?.task_id);
      if (name === "task.audit" && result && input.verdict === "pass" && result.task.stages.length > 0) {
        verdicts.set(id, [...(verdicts.get(id) ?? []), agent]);
      }
      paused = result?.paused ?? paused;

      const before = tasks;
      const listed = (await connection.call("task.list", { limit: 10_000 })).tasks;
      tasks = Object.assign(new Map(listed.map((task) => [task.task_id, task])), { now: Date.now() + offset });
      if (refusal && name !== "task.claim") expect([...tasks], place).toEqual([...before]);
      for (const each of new Set([...before.keys(), ...tasks.keys()])) {
        const [from, to] = [before.get(each)?.state ?? "absent", tasks.get(each)?.state ?? "absent"];
        if (from !== to) expect(allowedMoves[from], `${place}: ${each} from ${from}`).toContain(to);
        if (from !== to) movesSeen.add(`${from} ${to}`);
        try {
          if (tasks.has(each)) checkTask(tasks.get(each), before.get(each), tasks, { paused, verdicts });
          else verdicts.delete(each);
        } catch (error) {
          throw new Error(`${place}: ${JSON.stringify(tasks.get(each))}`, { cause: error });
        }
      }
      checkSchedules(tasks);
      if (name === "mail.inbox") checkNotices(result.messages, tasks);
      if (at % 10 > 0) continue;
      for (const [state, count] of Object.entries((await connection.call("stats", {})).tasks)) {
        expect(count).toBe(listed.filter((task) => task.state === state).length);
      }
      const offered = (await connection.call("task.list", { claimable: true, limit: 1000 }, { agent: "b1" })).tasks;
      expect(offered, place).toEqual(modelOfQueue(tasks, "b1", paused));
      expect((await connection.call("pending", {}, { agent: "b1" })).claimable).toBe(Math.min(offered.length, 10));
    }
    await connection.close();
    expect(movesSeen.size).toBeGreaterThanOrEqual(24);
  },
);
