import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { blocksOf } from "../support/doc-pages.js";
import { filesIn, fleetOn } from "./harness/fleet.js";
import { complete, fleetTools, HOSTS, shell } from "./harness/host-tools.js";
import { inOrder } from "./harness/scripted-model.js";

const claim = ["fleet_task_claim", {}];
// Over HTTP a host may keep no session, and then the model gives the attempt itself.
const report = ["fleet_task_update", { task_id: "t1", attempt: 1, status: "completed", message: "Done." }];

describe.each(HOSTS)("the lines for %s in hosts.md work unattended", (host) => {
  const [overStdio, overHttp] = blocksOf("docs/hosts.md")
    .filter(({ testedIn, code }) => testedIn?.includes("by-hand") && new RegExp(`\\b${host} (-p|exec|run)`).test(code))
    .map(({ code }) => code);

  test("with a store in a folder", async () => {
    const fleet = await fleetOn(inOrder(claim, report));
    await fleet.run(overStdio.replace("/srv/fleet", fleet.project), { cwd: fleet.bin });
    expect(await fleet.show()).toMatchObject({ task: { state: "completed" } });
  });

  test("with a store on a server, through stdio", async () => {
    const fleet = await fleetOn(inOrder(claim, report));
    const env = await fleet.serve("builder");
    await fleet.run(overStdio.replace("--path", "--url").replace("/srv/fleet/shared_memory", fleet.serverUrl), { env });
    expect(await fleet.show()).toMatchObject({ task: { state: "completed" } });
  });

  test("over HTTP; and a worker then has its own tools in place of those, and keeps the token to them", async () => {
    let script = inOrder(claim, report);
    const fleet = await fleetOn((turn) => script(turn));
    const env = await fleet.serve("builder");
    await fleet.run(overHttp, { env });
    expect(await fleet.show()).toMatchObject({ task: { state: "completed" } });
    const token = env.MEMORY_SYNC_TOKEN;
    expect(
      Object.entries(filesIn(fleet.home)).filter(([name, text]) => /\.(json|toml)/.test(name) && text.includes(token)),
    ).toEqual([]);

    let commandLines = "";
    const look = (turn) => {
      commandLines = fleet.commandLines().join("\n");
      return shell("printenv")(turn);
    };
    script = inOrder(look, complete());
    await fleet.assign({ task_id: "t2" });
    await fleet.work(host, { env: { ...env, MEMORY_SYNC_URL: fleet.serverUrl }, may: { commands: ["printenv"] } });
    expect(await fleet.show("t2")).toMatchObject({ task: { state: "completed" } });
    const last = fleet.turns.at(-1);
    expect(fleetTools(last).filter((name) => /claim|update/.test(name))).toEqual(["fleet_task_update"]);
    expect(last.results[0]).toContain("MEMORY_SYNC_AGENT=builder");
    expect(last.sent).not.toContain(token);
    expect(commandLines).toContain(join("memory-sync", "runs"));
    expect(commandLines).not.toContain(token);
  });
});
