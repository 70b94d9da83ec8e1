import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hostProgram } from "../../../../src/doors/worker/hosts/host-program.js";
import { doors, failure, openFleet } from "../../../support/doors.js";
import { scratchFolder } from "../../../support/scratch.js";

const exit = { code: 0, signal: null, stopped: false };

async function fleetOf(door, usdPerDay) {
  const budget = { usdPerDay };
  const { memory, builder, assign, pass } = await openFleet(door, { budget });
  const env = { PATH: scratchFolder(), HOME: scratchFolder() };
  writeFileSync(join(env.PATH, "claude"), "", { mode: 0o755 });
  const program = await hostProgram({ host: "claude" }, { env, budget });
  async function launch(task_id) {
    await assign(task_id);
    const claim = await builder.task.claim({ task_id });
    const launched = await program.launch({
      ...{ claim, agent: "builder", env, log() {}, alive() {}, stop() {} },
      call: (name, input) => name.split(".").reduce((part, word) => part[word], builder)(input),
      spend: (usage) => builder.task.spend({ task_id, attempt: claim.attempt, usage }),
    });
    const usd = Number(launched.argv[launched.argv.indexOf("--max-budget-usd") + 1]);
    function end(total_cost_usd) {
      launched.stdout(
        `${JSON.stringify({ type: "result", total_cost_usd, modelUsage: {}, permission_denials: [] })}\n`,
      );
      return launched.end(exit);
    }
    return { usd, end };
  }
  return { memory, launch, pass };
}

test.each(doors)("runs that overlap on $name cannot together spend more than usdPerDay", async (door) => {
  const { memory, launch } = await fleetOf(door, 12);
  const runs = await Promise.all(["a", "b", "c"].map(launch));
  expect(await runs[0].end(runs[0].usd)).toMatchObject({ is: "unavailable" });
  const others = [...runs.slice(1), await launch("d")];
  for (const { usd, end } of others) await end(usd);
  expect(Math.min(...others.map(({ usd }) => usd))).toBeGreaterThanOrEqual(1);
  expect((await memory.usage()).total.cost_usd).toBeLessThanOrEqual(12);
});

test("what a run did not spend is free again when it ends, or two minutes after its worker was killed", async () => {
  const { launch, pass } = await fleetOf(doors[1], 1);
  const first = await launch("a");
  expect([first.usd, (await failure(launch("b"))).code]).toEqual([1, "unavailable"]);
  await first.end(0.25);
  expect((await launch("c")).usd).toBe(0.75);
  pass(121);
  expect((await launch("d")).usd).toBe(0.75);
});
