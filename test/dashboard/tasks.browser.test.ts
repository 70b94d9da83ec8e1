import { expect, test } from "vitest";
import {
  assign,
  eventually,
  expectUsable,
  follow,
  openDashboard,
  press,
  region,
  rowOf,
  scriptedFleet,
  see,
  settled,
  useChromium,
} from "./open-dashboard.js";

useChromium();

test("a stuck task is marked and can be filtered for everywhere, however much else is wrong", async () => {
  const fill = async (_, memory) => {
    const failed = Array.from({ length: 52 }, (_, at) => `failed-${at}`);
    const fine = Array.from({ length: 70 }, (_, at) => `fine-${at}`);
    await Promise.all([...failed, ...fine, "gone"].map((id) => assign(memory, id)));
    for (const task_id of failed) await memory.as("builder").task.update({ task_id, status: "failed" });
    await assign(memory, "direct", { dependencies: [...fine, "gone"] });
    await assign(memory, "indirect", { dependencies: ["direct"] });
    await assign(memory, "patient", { dependencies: ["fine-0"] });
    await memory.task.cancel({ task_id: "gone" });
  };
  const { page, show } = await openDashboard({ fill });
  await see(region(page, "Needs attention"), "Stuck", "Failed");
  for (const [view, item] of [
    ["tasks", ".card"],
    ["list?state=waiting", "tbody tr"],
    ["graph?id=indirect", ".node"],
  ]) {
    await show(view);
    const stuck = () => page.locator(item).filter({ hasText: "Stuck" }).locator(".title").allTextContents();
    await eventually(async () => (await stuck()).sort()).toEqual(["Task direct", "Task indirect"]);
    await page.getByLabel("Attention").selectOption("stuck");
    await settled(page);
    await eventually(async () => (await stuck()).sort()).toEqual(["Task direct", "Task indirect"]);
    expect(await page.getByText("Task patient").count(), view).toBe(0);
  }
  await show("task?id=direct");
  await see(region(page, "Dependencies"), "Task gone", "And 67 more tasks");
  expect(await page.locator(".edge.broken").count()).toBe(2);
  await follow(page, "Open the cause");
  await press(page, "Retry");
  await show("list?attention=stuck");
  await see(page, "No task matches");
});

test("an agent's tasks include those it holds through a role, and a review is not headed as an attempt", async () => {
  const { page, show } = await openDashboard({ fill: scriptedFleet, view: "list" });
  await page.getByLabel("Assignee").selectOption("builder-2");
  await eventually(async () => (await page.locator("tbody .title").allTextContents()).slice(0, 3)).toEqual([
    "Port the refunds API",
    "Connect the bank sandbox",
    "Import invoice batch 97",
  ]);
  await follow(page, "Board");
  await see(region(page, "Blocked"), "Connect the bank sandbox");

  await show("task?id=webhooks");
  await see(page, "1 of 3");
  expect(await page.locator(".timeline h3").allTextContents()).toEqual([
    "Work by builder-1",
    "Review by auditor",
    "Work by builder-1",
  ]);
});

test("an agent's tasks include those that it completed or failed through a role, and no other member's", async () => {
  const fill = async (_, memory) => {
    for (const id of ["ann", "bob"]) await memory.agent.register({ id, roles: ["writer"] });
    for (const agent of ["ann", "bob"]) {
      for (const status of ["completed", "failed"]) {
        const task_id = `${agent} ${status}`;
        await assign(memory, task_id, { assigned_to: "writer" });
        await memory.as(agent).task.update({ task_id, status });
      }
    }
    await assign(memory, "unclaimed", { assigned_to: "writer" });
  };
  const { page } = await openDashboard({ fill, view: "list" });
  await page.getByLabel("Assignee").selectOption("ann");
  const titles = () => page.locator("main .title").allTextContents();
  await eventually(titles).toEqual(["Task ann failed", "Task ann completed"]);
  await follow(page, "Board");
  await eventually(titles).toEqual(["Task ann completed", "Task ann failed"]);
});

test("the graph cuts a long name in the middle, so that its end shows", async () => {
  const id = "builder-for-the-payments-platform-in-the-east";
  const fill = async (_, memory) => {
    await memory.agent.register({ id });
    await assign(memory, "t", { assigned_to: id, dependencies: ["ghost"] });
  };
  const { page } = await openDashboard({ fill, view: "graph" });
  const node = page.locator(".node", { hasText: `Stuck · ${id}` });
  const [box, end] = [await node.boundingBox(), await node.getByText("-east", { exact: true }).boundingBox()];
  expect(end.x + end.width).toBeLessThan(box.x + box.width);
});

test("a page of prose as a title does not push the other tasks off the screen", async () => {
  const fill = (_, memory) => assign(memory, "long", { title: "Word ".repeat(200), dependencies: ["ghost"] });
  const { page, show } = await openDashboard({ fill });
  for (const view of ["", "tasks"]) {
    await show(view);
    expect((await page.locator(".title", { hasText: "Word" }).boundingBox()).height).toBeLessThan(90);
  }
});

test("at every width the list shows whole titles, names and marks, and the memory whole keys", async () => {
  const stem = "services/billing/exports/2027/january/eu-west/invoices/batch-";
  const fill = async (store, memory) => {
    await scriptedFleet(store);
    await memory.as(`${stem}agent`.replaceAll("/", "-")).write({ key: `${stem}0001`, value: 1 });
  };
  const { page, show } = await openDashboard({ fill });
  const cutTexts = () =>
    page
      .locator("tbody :is(.title, td:not(.clipped))")
      .evaluateAll((all) =>
        all
          .filter((each) => each.clientWidth > 0 && each.scrollWidth > each.clientWidth)
          .map((each) => each.textContent),
      );
  for (const width of [390, 834, 900, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    await show("list");
    await see(page.locator("tbody"), "Lapsed", "Overdue", "In progress");
    expect((await rowOf(page, "Verify webhook").locator(".title").boundingBox()).width).toBeGreaterThan(150);
    expect(await cutTexts()).toEqual([]);
    await show("memory");
    await see(page, `${stem}0001`);
    expect(await cutTexts()).toEqual([]);
  }
});

test("a task's page shows its subtasks, stages, branch, spending and added fields, and the overview the budget", async () => {
  const fill = async (_, memory) => {
    const [builder, auditor] = ["builder", "auditor"].map(memory.as);
    await assign(memory, "whole", { review_by: ["auditor", "operator"], ticket: "BILL-7", labels: { area: "tax" } });
    await assign(memory, "part", { parent: "whole" });
    await builder.task.update({ task_id: "part", status: "completed" });
    const { attempt } = await builder.task.claim({ task_id: "whole", defer_submit: true });
    await builder.task.output({ task_id: "whole", language: "Go", files: [], coverage: "91 percent" });
    const usage = { tokens: 2500, cost_usd: 1.5 };
    await builder.task.update({ task_id: "whole", status: "completed", usage, mood: "confident" });
    await builder.task.submit({
      task_id: "whole",
      attempt,
      branch: { name: "fleet/whole", commit: "c0ffee".padEnd(40, "0") },
    });
    await auditor.task.audit({
      task_id: "whole",
      verdict: "pass",
      overall_score: 90,
      findings: [],
      checked_on: "arm64",
    });
  };
  const settings = { budget: { tokensPerDay: 10_000, agents: { builder: { usdPerDay: 1 } } } };
  const { page } = await openDashboard({ fill, settings });
  await see(rowOf(region(page, "Spending today"), "The fleet"), "2,500 of 10,000 tokens", "25%");
  await see(rowOf(region(page, "Spending today"), "builder"), "$1.50 of $1.00", "Spent");
  await expectUsable(page);

  await page.evaluate(() => location.assign("#/task?id=whole"));
  await see(region(page, "Details"), "fleet/whole", "c0ffee", "2,500 tokens · $1.50");
  expect(await region(page, "Review stages").getByRole("listitem").allTextContents()).toEqual([
    "auditor Passed",
    "operator Now",
    "landing To come",
  ]);
  await see(region(page, "Added fields"), "BILL-7", '"tax"');
  await see(region(page, "Timeline"), "91 percent", "confident", "arm64");
  await expectUsable(page);
  await follow(region(page, "Subtasks"), "Task part");
  await see(region(page, "Details"), "Subtask of");
});

test("a timeline too long for one reply is read back to its start", async () => {
  const fill = async (_, memory) => {
    await assign(memory, "t");
    for (let n = 0; n < 1005; n++) await memory.task.edit({ task_id: "t", description: `Draft ${n}` });
  };
  const { page } = await openDashboard({ fill, view: "task?id=t" });
  const timeline = region(page, "Timeline");
  await see(timeline, "Draft 1004");
  await timeline.getByText("Show more").click();
  await timeline.getByText("Load earlier events").click();
  await timeline.getByText("Show more").click();
  await eventually(() => timeline.locator("ol > li").count()).toBe(1006);
  await see(timeline, "operator assigned it");
});
