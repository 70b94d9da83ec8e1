import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../../support/postgres-cluster.mjs";
import { allowSkip, sql } from "../../support/test-database.js";
import { commit, put } from "../conformance/store-under-test.js";
import { storeIn } from "./own-cluster.js";

// The folder of the programs of PostgreSQL 17 or later, which .ci/run installs.
const programs = process.env.POSTGRES17;
if (!programs) allowSkip("POSTGRES17 is not set, so transaction_timeout is not tested.");

test.skipIf(!programs)("an export outlasts the role's transaction_timeout", async () => {
  const cluster = await startCluster({}, programs);
  onTestFinished(() => cluster.stop());
  const { store, open } = await storeIn(cluster.url);
  await commit(store, [put("a")]);
  await sql(cluster.url, "ALTER ROLE postgres SET transaction_timeout = '1s'");
  const keys = [];
  for await (const page of (await open()).snapshot()) {
    if (page[0].kind === "header") await sleep(1500);
    if (page[0].kind === "entry") keys.push(page[0].key);
  }
  expect(keys).toEqual(["a"]);
});
