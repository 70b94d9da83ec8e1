import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { countTokens } from "../../src/briefing/tokenizer.js";
import { runCommand, runInProcess } from "../support/command.js";
import { doors, openFleet } from "../support/doors.js";
import { scratchFolder } from "../support/scratch.js";
import { anyText, ENGLISH, realTokens } from "./samples.js";

const sqlite = doors.find(({ name }) => name === "sqlite");

/** Gives the builder some of everything, with `next()` in each place that takes text. */
async function crowd({ coordinator, builder, research }, next, id) {
  const assign = (task_id, fields) =>
    coordinator.task.assign({ task_id, assigned_to: "builder", title: next(), description: next(), ...fields });
  await research.write({ key: "spec", value: { text: next() } });
  await assign("upstream");
  await builder.task.update({ task_id: "upstream", status: "completed", message: next() });
  await assign(id, { context_keys: ["spec", id], dependencies: ["upstream"] });
  await builder.task.claim({ task_id: id });
  await research.finding.share({ topic: next(), summary: next(), confidence: 1, sources: [], task_id: id });
  for (const at of [1, 2, 3, 4]) {
    await assign(`${id}${at}`);
    await research.mail.send({ recipient: "builder", subject: next(), body: next() });
  }
}

test("counting word by word gives the count of the whole text", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab1's  .,\"\n\r\t\u0085\u00a0\ufeff书😀"), maxLength: 30 });
  fc.assert(
    fc.property(text, (drawn) => countTokens(drawn) === realTokens(drawn)),
    { seed: 3, numRuns: 2000 },
  );
});

test("a briefing is never over its budget, whatever the script", async () => {
  const budgets = fc.array(fc.oneof(fc.integer({ min: 30, max: 300 }), fc.integer({ min: 300, max: 3000 })), {
    minLength: 4,
    maxLength: 4,
  });
  const texts = fc.array(anyText, { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(texts, budgets, async (samples, limits) => {
    const fleet = await openFleet(sqlite);
    let at = 0;
    const next = () => samples[at++ % samples.length].repeat(3);
    await crowd(fleet, next, `t${samples[0].slice(0, 20)}`);
    for (const [n, max_tokens] of [...limits, undefined].entries()) {
      const { text } = await fleet.builder.brief({ max_tokens, wording: n % 2 ? "tools" : "commands" });
      expect(realTokens(`${text}\n`)).toBeLessThanOrEqual(max_tokens ?? 2000);
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 25 });
});

test.each([ENGLISH, "多个智能体共享同一份记忆，任务完成之后由审核者检查结果。".repeat(4), "x".repeat(900)])(
  "a briefing that was cut fills four fifths of its budget (%#)",
  async (sample) => {
    const fleet = await openFleet(sqlite);
    await crowd(fleet, () => sample.repeat(20), "t");
    for (const max_tokens of [1000, 2000, 8000]) {
      expect(realTokens((await fleet.builder.brief({ max_tokens })).text)).toBeGreaterThan(max_tokens * 0.8);
    }
  },
);

test("the tokenizer is loaded only for a briefing that may be over its budget", async () => {
  const cwd = scratchFolder();
  await runInProcess(["mail", "send", "builder", "s", ENGLISH], { cwd });
  const reportLargestFile = `
    const fs = require("fs"), read = fs.readFileSync, sizes = [];
    fs.readFileSync = (...call) => { const text = read(...call); sizes.push(text.length); return text; };
    process.on("exit", () => console.error(Math.max(...sizes)));`;
  writeFileSync(join(cwd, "report.cjs"), reportLargestFile);
  const loadsIt = async (budget) => {
    const env = { NODE_OPTIONS: "--require ./report.cjs" };
    return (
      Number((await runCommand(["brief", "--agent", "builder", "--max-tokens", budget], { cwd, env })).stderr) > 8e5
    );
  };
  expect([await loadsIt("2000"), await loadsIt("300")]).toEqual([false, true]);
});

test("a short budget keeps the held task, and names what it left out and how to get it", async () => {
  const fleet = await openFleet(sqlite);
  await crowd(fleet, () => ENGLISH, "t");
  const { text, omitted } = await fleet.builder.brief({ max_tokens: 300, wording: "tools" });
  expect(text).toContain('You hold task "t" (attempt 1)');
  expect(text).toContain('finish: fleet_task_update {"task_id":"t","attempt":1');
  expect(text).toMatch(/\nLeft out.*messages: \d/);
  const shown = text.match(/^Unread mail/gm)?.length ?? 0;
  expect(omitted).toContainEqual({ what: "messages", count: 4 - shown, more: false, how: "fleet_mail_inbox" });
  expect((await fleet.builder.brief({ max_tokens: 20_000 })).omitted).toEqual([]);
});

test("no budget makes a briefing longer than a host takes from a tool", async () => {
  const { assign, builder } = await openFleet(sqlite);
  await assign("t", { description: ENGLISH.repeat(1000) });
  const { text } = await builder.brief({ task_id: "t", max_tokens: 1e9, wording: "tools" });
  expect(realTokens(text)).toBeLessThanOrEqual(25_000);
  expect(realTokens(text)).toBeGreaterThan(20_000);
});

test("a long word is never counted short, and an endless one is counted at all", () => {
  const word = fc
    .constantFrom("x", "abcdefghijklmnopqrstuvwxyz", "=-*", " \n", "多个智能体", "😀")
    .chain((letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 250, maxLength: 1200, size: "max" }));
  fc.assert(
    fc.property(word, (text) => countTokens(text) >= realTokens(text)),
    { seed: 8, numRuns: 150 },
  );
  expect(countTokens("x".repeat(2_000_000))).toBeGreaterThanOrEqual(250_000);
});
