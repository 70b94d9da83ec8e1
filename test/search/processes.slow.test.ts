import { describe, expect, test } from "vitest";
import { open } from "../memory/transfer/stores.js";
import { backends } from "../support/backends.js";
import { agentProcess, CLEAN_EXIT } from "../support/processes.js";
import { fill, find } from "./queries.js";

describe.each(backends)("the index of a $name store", ({ fresh }) => {
  test("is filled by several processes at once, each of which finds its own last write", async () => {
    const options = { ...fresh(), durability: "process" };
    await fill(await open(options), 1500, () => "before");
    const agents = [1, 2, 3, 4].map((id) =>
      agentProcess(
        options,
        `for (let round = 0; round < 10; round++) {
          await memory.write({ key: "agent${id}", value: "mark${id}x" + round });
          say((await memory.search({ query: "mark${id}x" + round })).results.length);
        }`,
      ),
    );
    for (const { ended, said } of agents) expect([await ended, said]).toEqual([CLEAN_EXIT, Array(10).fill(1)]);
    expect(await find(await open(options), "before")).toHaveLength(1500);
  });

  test("is whole after the processes that were building it are killed", async () => {
    const options = fresh();
    const memory = await open(options);
    await fill(memory, 9000, (at) => (at % 2 === 0 ? "even" : "odd"));
    const dying = `await memory.search({ query: "odd" }, { onProgress: () => process.kill(process.pid, "SIGKILL") });`;
    expect((await agentProcess(options, dying).ended).code).toBe(null);
    expect([(await find(memory, "even")).length, (await find(memory, "odd")).length]).toEqual([4500, 4500]);
  });
});
