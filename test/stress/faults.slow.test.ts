import { expect, test } from "vitest";
import { canMountSmallDisk } from "../../stress/faults/small-disk.mjs";
import { postgresPrograms } from "../support/postgres-cluster.mjs";
import { stress } from "./stress.js";

const backends = ["file", "sqlite", ...(postgresPrograms() ? ["postgres"] : [])];

test.each(backends)("%s keeps every promise through kills, pauses and outages", async (backend) => {
  // PostgreSQL runs as another user, who cannot enter the tests' own folder.
  const { code, stdout, count } = await stress(["--backend", backend, "--kills", "12"], {});
  expect(code, stdout).toBe(0);
  expect(count("kills")).toBe(12);
  const outages = backend === "postgres" ? ["restarts"] : canMountSmallDisk() ? ["full disks"] : [];
  const local = backend === "postgres" ? [] : ["restores", "cursors expired by a restore"];
  const controls = ["delayed tasks", "runs of a schedule", "reviews in stages", "pauses of claims", "notices"];
  for (const name of [
    ...local,
    ...controls,
    "kills of the server",
    "pauses",
    "calls cut off",
    "takeovers",
    "stale reports refused",
    ...outages,
  ]) {
    expect(count(name), name).toBeGreaterThan(0);
  }
});
