import { expect, test } from "vitest";
import { open } from "../memory/transfer/stores.js";
import { scratchFolder } from "../support/scratch.js";

test("the best match is first, however many newer entries hold the same words", async () => {
  const memory = await open({ path: scratchFolder(), backend: "sqlite", durability: "process" });
  await memory.write({ key: "oldest", value: "once the disk full alarm rang for us all that night" });
  for (let first = 0; first < 60_000; first += 10_000) {
    const value = "full of it and so on and on and a disk";
    await memory.transact({ writes: Array.from({ length: 10_000 }, (_, at) => ({ key: `k${first + at}`, value })) });
  }
  for (const match of ["any", "all"]) {
    const { results } = await memory.search({ query: "disk full", match, limit: 2 });
    expect(results.map(({ key }) => key)).toEqual(["oldest", "k59999"]);
  }
});
