import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { openDashboard, scriptedFleet, serve, useChromium } from "./open-dashboard.js";

useChromium();

const manual = readFileSync("docs/dashboard.md", "utf8");

test("the manual's command serves the dashboard", async () => {
  const [, words] = /```sh\nmemory-sync (serve .*)\n/.exec(manual);
  const { url } = await serve({ path: scratchFolder(), backend: "file" }, words.replace("8080", "0").split(" "));
  expect(await (await fetch(url)).text()).toContain("<title>memory-sync</title>");
});

test("each address in the manual opens a view", async () => {
  const { page, show } = await openDashboard({ fill: scriptedFleet });
  const headings = [];
  for (const [, address] of manual.matchAll(/`#\/(.*?)`/g)) {
    await show(address.replace("ID", "tax").replace("KEY", "invoices/0042"));
    await page.locator("[aria-busy]").first().waitFor({ state: "detached" });
    headings.push(await page.locator("h1").textContent());
  }
  expect(headings.join()).toBe(
    "Overview,Tasks,Tasks,Tasks,Check EU tax rules,Memory,invoices/0042,Search,Mail,Mail,Findings,Schemas",
  );
});
