import { describe, expect, test } from "vitest";
import {
  expectUsable,
  follow,
  openDashboard,
  PHONE,
  region,
  scriptedFleet,
  see,
  useChromium,
  WIDE,
} from "./open-dashboard.js";
import { BIG_ID } from "./scripted-fleet.mjs";

useChromium();

/** Each view's address, what it shows of the scripted fleet, and what it says of an empty store. */
const views = [
  ["", ["4 of 6 agents working", "99 completed"], "No tasks yet"],
  ["tasks", ["Cut over production", "Rework"], "No tasks yet"],
  ["list?state=failed", ["Backfill the 2019 invoices"], "No task matches"],
  ["graph", ["payout-export", "Missing"], "No dependencies yet"],
  [
    "task?id=webhooks",
    ["Review by auditor", "14 tests passed", "Use timingSafeEqual", "Load-test"],
    "There is no task",
  ],
  ["memory", ["billing/config", "8 keys"], "Nothing is stored yet"],
  ["key?key=billing/config", [String(BIG_ID), '"retries": 3'], "No value found"],
  ["search?q=webhook", ["Webhook retries", "Verify webhook signatures"], "No results"],
  ["mail", ["Question", "Waiting for the bank"], "Nothing waits for you"],
  ["mail?show=threads", ["Schema freeze at 17:00", "2 messages"], "No threads yet"],
  ["mail?id=credentials", ["Who can renew it?", "Not yet acknowledged by builder-2"], "There is no message"],
  ["findings", ["Payout delays", "92%", "Guide to webhooks"], "No findings yet"],
  ["schemas?name=audit_report", ["findings[].severity"], "overall_score"],
  ["nowhere", ["There is no such view"], "There is no such view"],
];

describe.each([
  ["a wide, light screen", WIDE],
  ["a dark phone", PHONE],
])("on %s", (_, device) => {
  test("every view has a link, shows the fleet, and passes axe", async () => {
    const { page, show } = await openDashboard({ fill: scriptedFleet, device });
    for (const [view, texts] of views) {
      await show(view);
      await see(page, ...texts);
      await expectUsable(page);
    }
  });

  test("every view of an empty store says so, and passes axe", async () => {
    const { page, show } = await openDashboard({ device, failures: ["404"] });
    for (const [view, , text] of views) {
      await show(view);
      await see(page, text);
      await expectUsable(page);
    }
  });
});

test("the overview says what is wrong and why, and the links lead to the cause", async () => {
  const { page } = await openDashboard({ fill: scriptedFleet });
  await see(page, "Lapsed");
  const rows = await region(page, "Needs attention").getByRole("listitem").allTextContents();
  expect(rows).toEqual([
    expect.stringMatching(/^BlockedConnect the bank.*expired certificate/),
    expect.stringMatching(/^LapsedRound currencies.*builder-3 ran out \d+m ago/),
    expect.stringMatching(/^StuckReconcile.*"payout-export" \(does not exist/),
    expect.stringMatching(/^OverdueCompare dunning.*Due \d+m ago/),
    expect.stringMatching(/^FailedBackfill.*negative total/),
  ]);
  const builder = region(page, "Agents").getByRole("listitem").filter({ hasText: "builder-1" });
  await see(builder, "Verify webhook signatures", "70%");
  await follow(page, "1h");
  await see(region(page, "Work finished"), "per 1m");

  await follow(page, "Reconcile daily payouts");
  await follow(page, "Open in the graph");
  await see(page, "2 linked tasks");
  const leftOf = async (name) => (await page.getByRole("link", { name }).boundingBox()).x;
  expect(await leftOf("payout-export")).toBeLessThan(await leftOf("Reconcile daily payouts"));
  expect(await page.locator(".edge.broken").count()).toBe(1);
});

test("filters and pages are part of the address, so they outlast a reload", async () => {
  const { page, show } = await openDashboard({ fill: scriptedFleet, view: "list" });
  const rows = page.locator("tbody tr");
  await page.getByLabel("State").selectOption("completed");
  await follow(page, "Next page");
  await page.reload();
  await see(page, "First page");
  expect(await rows.count()).toBe(49);

  await show("memory");
  await page.getByLabel("Key prefix").pressSequentially("notes/");
  await page.getByLabel("Type").selectOption("research_finding");
  await page.reload();
  await follow(rows, "notes/payouts");
  await see(page, "No sources given");

  await show("findings");
  await page.getByLabel("Confidence").selectOption("75");
  await expect
    .poll(() => page.locator("article strong").allTextContents())
    .toEqual(["Currencies without cents", "Webhook retries"]);

  await show("schemas?name=invoice");
  await see(rows, "currency");
  await follow(page, /^1\.0$/);
  await expect.poll(() => rows.locator(".title").allTextContents(), { timeout: 15_000 }).toEqual(["number", "total"]);
});

test("any two revisions of a key can be compared, digit for digit, even once it is deleted", async () => {
  const fill = async (_, memory) => {
    for (const value_json of [`{"id":${BIG_ID},"l":[1]}`, '{"id":0,"l":[1]}', `{"id":${BIG_ID + 1n},"l":[1,2.50]}`]) {
      await memory.write({ key: "a/b?c#d", value_json });
    }
    await memory.delete({ key: "a/b?c#d" });
  };
  const { page } = await openDashboard({ fill, view: "key?key=a%2Fb%3Fc%23d", failures: ["404"] });
  await see(page, "Deleted");
  await follow(page, /^#3 /);
  await page.getByRole("link", { name: "Compare from #1" }).click();
  await see(page.locator("del"), String(BIG_ID));
  const lines = async (tag) => (await page.locator(tag).allTextContents()).map((line) => line.replace(/\s+/g, " "));
  expect(await lines("del")).toEqual([`- "id": ${BIG_ID},`]);
  expect(await lines("ins")).toEqual([`+ "id": ${BIG_ID + 1n},`, "+ 2.50"]);
});

test("the keyboard reaches every section, the search and the dialogs, and the theme is remembered", async () => {
  const { page } = await openDashboard({ fill: scriptedFleet });
  await see(page, "Live");
  const sections = { t: "Tasks", k: "Memory", m: "Mail", f: "Findings", s: "Schemas", o: "Overview" };
  for (const [key, name] of Object.entries(sections)) {
    await page.keyboard.type(`g${key}`);
    await page.getByRole("heading", { level: 1, name }).waitFor();
  }
  await page.keyboard.press("?");
  await see(page.getByRole("dialog"), "Assign a task");
  await expectUsable(page);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await page.keyboard.type("/northwind\n");
  await page.getByRole("link", { name: "billing/config" }).press("Enter");
  await see(page, String(BIG_ID));

  await page.getByRole("button", { name: "Dark theme" }).press("Enter");
  await page.reload();
  await see(page, "Live");
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");
});
