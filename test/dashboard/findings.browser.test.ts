import { expect, test } from "vitest";
import { expectUsable, follow, openDashboard, press, see, useChromium } from "./open-dashboard.js";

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
