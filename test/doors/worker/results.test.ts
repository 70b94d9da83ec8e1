import { describe, expect, test } from "vitest";
import { backends } from "../../support/backends.js";
import { fleet, printing, shell } from "./fleet.js";

const callBack = (words) => `"$NODE" "$CLI" ${words} --attempt "$MEMORY_SYNC_ATTEMPT"`;

test.each(backends)("a command gets its claim on stdin and can reach the same $name store", async ({ fresh }) => {
  const { memory, assign, once, task, events, file } = await fleet(fresh());
  const task_id = "$(touch pwned); 'x'";
  await memory.write({ key: "chat", value: 9007199254740993n });
  await assign({ task_id, context_keys: ["chat"] });
  const report = callBack('task update "$MEMORY_SYNC_TASK_ID" completed --message mine');
  const { code, stdout } = await once(shell(`cat > claim.json; cd /; ${report}; echo '{"status":"completed"}'`));

  expect(code).toBe(0);
  expect(JSON.parse(file("claim.json"))).toMatchObject({ task: { task_id }, attempt: 1, review: false });
  expect(file("claim.json")).toContain('"chat":9007199254740993');
  expect(await task(task_id)).toMatchObject({ state: "completed", message: "mine" });
  expect(await events(task_id)).toEqual(["assigned", "claimed", "completed"]);
  expect(stdout).toContain("reported by the command");
});

test("the exit code and the output become the report", async () => {
  const { assign, start, task } = await fleet();
  await assign({
    task_id: undefined,
    tasks: ["ok", "bad", "long", "killed", "nul\0"].map((task_id) => ({ task_id })),
    max_attempts: 1,
  });
  const script = `case "$MEMORY_SYNC_TASK_ID" in
    ok) echo built; printf '\\033[31mnoise\\033[0m\\010\\n' >&2;;
    bad) echo "no compiler" >&2; exit 3;;
    long) head -c 40000000 /dev/zero | tr '\\0' x; echo END;;
    killed) kill -KILL $$;;
  esac`;
  const { code, stderr } = await start(["--wait", "0"], shell(script)).ended;

  expect([code, stderr]).toEqual([0, expect.stringMatching(/^noise\\u0008$/m)]);
  expect(await task("ok")).toMatchObject({ state: "completed", message: "built", progress_pct: 100 });
  expect(await task("bad")).toMatchObject({
    state: "failed",
    message: expect.stringContaining("exited with code 3.\nno compiler"),
  });
  expect((await task("long")).message).toBe(`[39934468 earlier characters left out]\n${"x".repeat(65_532)}END`);
  expect(await task("killed")).toMatchObject({
    state: "failed",
    message: expect.stringContaining("killed by SIGKILL"),
  });
  expect(await task("nul\0")).toMatchObject({ state: "completed" });
});

test("records on stdout are taken as such, in order, however many", async () => {
  const { memory, assign, once, task, events } = await fleet();
  await assign();
  const steps = Array.from({ length: 100 }, (_, step) => ({ status: "in_progress", progress_pct: step }));
  await once(
    printing(
      ...steps,
      { topic: "Ports", summary: "80 is taken", confidence: 0.9, sources: [] },
      { recipient: "research", subject: "Hello", body: "There" },
      { assigned_to: "research", title: "Look further", description: "", task_id: "next" },
      { status: "completed", artifacts: ["a.c"] },
      "starting",
      JSON.stringify(
        { type: "builder_output", version: 1, data: { language: "c", files: [{ path: "a.c" }] } },
        null,
        2,
      ),
    ),
  );
  const output = { language: "c", task_id: "t", attempt: 1 };
  expect(await task()).toMatchObject({ state: "completed", message: "starting", artifacts: ["a.c"], output });
  expect((await events()).slice(2)).toEqual([...steps.map(() => "progress"), "finding", "output", "completed"]);
  expect((await memory.as("research").mail.inbox()).messages).toMatchObject([{ sender: "builder", task_id: "t" }]);
  expect(await task("next")).toMatchObject({ state: "ready", assigned_by: "builder" });
});

test("a bad or contradicted record is never passed off as success", async () => {
  const { assign, start, task } = await fleet();
  const cases = [
    [`echo '{"status":"Done"}'`, /status.*"completed"/s],
    [`echo '{"status":"completed","progress_pct":"all"}'`, /progress_pct/],
    [`echo '{"language":"c","files":[{}]}'`, /files\[0\]\.path/],
    [`echo '{"type":"status_updte","data":{"status":"completed"}}'`, /status_updte/],
    [`echo '{"status":"completed","message":"cut sho'`, /cannot be read/],
    [`echo "{'status': 'failed'}"`, /cannot be read/],
    [`echo '{"status":"completed","task_id":"other"}'`, /task_id is not/],
    [`echo '{"status":"completed","agent_id":"research"}'`, /agent_id is not/],
    [`echo '{"status":"failed"}{"status":"completed"}'`, /more than one final report/],
    [`echo '{"status":"completed"}'; exit 1`, /printed a success, and then exited with code 1/],
    [`echo '{"verdict":"pass","findings":[],"overall_score":100}'`, /own work/],
    [`echo '{"status":"completed","claim_next":true}'`, /claim_next/],
    [`echo '{"status":"failed","message":"No luck"}'`, /^No luck$/],
    [`printf '%s\\n' 'I gave up.' '\`\`\`json' '{"status":"failed","message":"No luck"}' '\`\`\`'`, /^No luck$/],
  ];
  await assign({ task_id: undefined, tasks: cases.map((_, at) => ({ task_id: `${at}` })), max_attempts: 1 });
  const script = `touch ran-$MEMORY_SYNC_TASK_ID; until [ -e ran-${cases.length - 1} ]; do sleep 0.05; done
    case $MEMORY_SYNC_TASK_ID in ${cases.map(([line], at) => `${at}) ${line};;`).join(" ")} esac`;
  await start(["--once", "--concurrency", `${cases.length}`], shell(script)).ended;
  for (const [at, [line, message]] of cases.entries()) {
    expect(await task(`${at}`), line).toMatchObject({ state: "failed", message: expect.stringMatching(message) });
  }
});

test("a task that its command reports as blocked stays blocked, through renewals and the exit", async () => {
  const { assign, start, task } = await fleet();
  await assign();
  await start(["--once", "--lease", "0.15"], shell(`echo '{"status":"blocked","blockers":["a key"]}'; sleep 0.3`))
    .ended;
  expect(await task()).toMatchObject({ state: "blocked", blockers: ["a key"] });
});

describe("a review with --verdict exit-code", () => {
  const audit = (verdict) => `echo '{"verdict":"${verdict}","findings":[],"overall_score":70}'`;
  const unreviewed = { state: "in_review", holder: null, audit: null, attempts_used: 0 };
  const failure = { findings: [{ severity: "high", description: "The command exited with code 1.\n2 tests fail" }] };

  test.each([
    ["passes on exit code 0", '[ "$MEMORY_SYNC_REVIEW" = true ]', { state: "completed", audit: { verdict: "pass" } }],
    ["fails on 1, with the output as its finding", "echo 2 tests fail; exit 1", { state: "ready", audit: failure }],
    ["takes a printed audit", audit("fail"), { state: "ready", audit: { overall_score: 70, reviewed_by: "auditor" } }],
    ["gives no verdict for an invalid audit", audit("ok"), unreviewed],
    ["gives no verdict for a pass and then a crash", `${audit("pass")}; exit 1`, unreviewed],
    ["gives no verdict for a status", `echo '{"status":"failed"}'`, unreviewed],
    [
      "is not given twice",
      callBack("task audit t fail --findings '[]' --overall-score 5"),
      { state: "ready", audit: { overall_score: 5 }, attempts_used: 1 },
    ],
  ])("%s", async (_, script, expected) => {
    const { memory, assign, start, task } = await fleet();
    await assign({ review_by: "auditor" });
    await memory.as("builder").task.update({ task_id: "t", status: "completed" });
    expect(await start(["--once", "--verdict", "exit-code"], shell(script), { agent: "auditor" }).ended).toMatchObject({
      code: 0,
      stderr: "",
    });
    expect(await task()).toMatchObject(expected);
  });
});

test("a reviewer whose pass follows prose is told to use an envelope, not its exit code", async () => {
  const { memory, assign, once } = await fleet();
  await assign({ review_by: "auditor" });
  await memory.as("builder").task.update({ task_id: "t", status: "completed", message: "Built" });
  await once(printing("Looks fine.", { verdict: "pass", overall_score: 90, findings: [] }), { agent: "auditor" });
  const { handover, why } = await memory.task.show({ task_id: "t" });
  expect(handover.at(-1).message).toMatch(/^There is no verdict: .*"type": "audit_report"/);
  expect(why).toMatch(/^Its review gave no verdict/);
});
