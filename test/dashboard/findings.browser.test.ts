import { expect, test } from "vitest";
import { assign, expectUsable, follow, openDashboard, press, rowOf, see, useChromium } from "./open-dashboard.js";

useChromium();

const finding = (summary, fields = {}) => ({ topic: "Rate limit", summary, confidence: 0.8, sources: [], ...fields });

test("a finding is retired with a reason, and stays to be seen beside the superseded ones", async () => {
  const { page, memory, show } = await openDashboard();
  const { key } = await memory.as("research").finding.share(finding("It is 100 a minute"));
  await memory.as("builder").finding.share(finding("It is 500 a minute", { supersedes: [key] }));
  await show("search?q=what is the limmit for each minute in Paris");
  for (const text of ["so “limit” was tried", "Partial", "It is 500 a minute"]) await see(page, text);
  await expectUsable(page);

  await show("findings");
  await press(page, "Retire…");
  await page.getByRole("dialog").getByLabel("Reason").fill("The limit was lifted");
  await press(page, "Retire finding");
  await see(page, "No findings yet");
  expect((await memory.search({ query: "limit" })).results).toEqual([]);
  await follow(page, "With retired");
  for (const text of ["The limit was lifted", "Superseded", "Written by research, and retired by builder"])
    await see(page, text);
  await expectUsable(page);
});

test("a task's timeline marks the findings that were since retired or superseded", async () => {
  const { page, memory, show } = await openDashboard({ fill: (_, memory) => assign(memory, "t") });
  const share = (summary, more) => memory.as("research").finding.share(finding(summary, { task_id: "t", ...more }));
  const [old, wrong, gone] = [await share("It is 100"), await share("It is per key"), await share("It is soft")];
  await share("It is 500", { supersedes: [old.key] });
  await memory.finding.retire({ key: gone.key, reason: "It is not" });
  await memory.delete({ key: gone.key });
  await show("task?id=t");
  const entry = (text) => rowOf(page.locator(".timeline"), text);
  await see(entry("It is 100"), "Superseded", "see what replaces it");
  await see(entry("It is soft"), "Retired");
  await memory.finding.retire({ key: wrong.key, reason: "It is per account" });
  await see(entry("It is per key"), "Retired", "It is per account");
  expect(await entry("It is 500").locator(".badge").count()).toBe(0);
  await expectUsable(page);
});
