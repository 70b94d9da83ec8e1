import { expect, test } from "vitest";
import { plants } from "../../stress/faults/plants.mjs";
import { stress } from "./stress.js";

const brokenBy = {
  "lost-write": ["no acknowledged write is lost"],
  "stale-read": ["no read is stale"],
  "ignored-condition": ["a condition holds when its write lands", "a revision from before a restore is not honoured"],
  "double-increment": ["each increment counts once"],
  "torn-transaction": ["a transaction is all or nothing"],
  "missed-change": ["no change is missed or out of order", "a cursor from before a restore expires"],
  "swapped-changes": ["no change is missed or out of order"],
  "no-fencing": ["no stale report is accepted"],
  "double-claim": ["each attempt has one holder", "no task is finished twice"],
  "lost-mail": ["mail stays until it is acknowledged"],
  "early-start": ["no task starts before its time"],
  "doubled-run": ["runs of a schedule never overlap", "each time of a schedule has one run at most"],
  "skipped-stage": ["no stage of a review is skipped"],
  "ignored-pause": ["nothing is claimed during a pause"],
  "doubled-notice": ["each notice is sent once"],
};

test.each(Object.keys(plants))("the checker catches a planted %s", async (plant) => {
  const { code, stdout } = await stress(["--backend", "sqlite", "--kills", "1", "--plant", plant]);
  for (const rule of brokenBy[plant]) expect(stdout).toContain(`BROKEN: ${rule}`);
  expect(code).toBe(1);
});
