import { expect, test } from "vitest";
import {
  assign,
  dialogOf,
  eventually,
  expectUsable,
  fillIn,
  follow,
  openDashboard,
  press,
  region,
  rowOf,
  scriptedFleet,
  see,
  submit,
  toastsOf,
  useChromium,
} from "./open-dashboard.js";

useChromium();

test("a task is retried, released and cancelled, and a missing one is assigned", async () => {
  const { page, memory } = await openDashboard({ fill: scriptedFleet, failures: ["404"] });
  const taskOf = async (task_id) => (await memory.task.show({ task_id })).task;
  const row = (hasText) => region(page, "Needs attention").getByRole("listitem").filter({ hasText });
  await press(row("Backfill"), "Retry");
  await row("Backfill").waitFor({ state: "detached" });
  expect((await taskOf("backfill")).state).toBe("ready");

  await press(row("bank sandbox"), "Release…");
  await press(page, "Release task");
  await row("bank sandbox").waitFor({ state: "detached" });
  expect(await taskOf("sandbox")).toMatchObject({ state: "ready", holder: null });

  await press(row("Round currencies"), "Release…");
  await press(page, "Release task");
  await row("Round currencies").waitFor({ state: "detached" });
  expect(await taskOf("currency")).toMatchObject({ state: "ready", attempts_used: 0 });

  await follow(page, "Reconcile daily payouts");
  await press(page, "Cancel…");
  await fillIn(page, { Reason: "Out of scope" });
  await press(page, "Cancel task");
  await see(region(page, "Timeline"), "Out of scope");
  expect((await taskOf("reconcile")).state).toBe("cancelled");

  await follow(page, /^payout-export/);
  await press(page, "Assign it");
  await fillIn(page, { Title: "Export payouts", Description: "Daily", Assignee: "builder" });
  await press(page, "Assign");
  await see(page, "not yet claimed by builder");
  expect((await taskOf("payout-export")).title).toBe("Export payouts");
});

test("a release is refused if someone else has claimed the task since it was on screen", async () => {
  const { page, memory } = await openDashboard({ fill: scriptedFleet, view: "task?id=currency", failures: ["409"] });
  await press(page, "Release…");
  await memory.as("builder-1").task.claim({ task_id: "currency" });
  await press(page, "Release task");
  await see(page.getByRole("dialog").getByRole("alert"), "superseded");
  expect((await memory.task.show({ task_id: "currency" })).task.holder).toBe("builder-1");
});

const taskIn = async (memory, task_id) => (await memory.task.show({ task_id })).task;
const idsIn = async (memory, state) => (await memory.task.list({ state })).tasks.map(({ task_id }) => task_id).sort();

const failing =
  (...ids) =>
  async (_, memory) => {
    for (const task_id of ids) {
      await assign(memory, task_id);
      await memory.as("builder").task.update({ task_id, status: "failed" });
    }
  };

test("a double click retries one task, though the next slides under the pointer, and the focus stays near", async () => {
  const { page, memory } = await openDashboard({ fill: failing("a", "b", "c") });
  const buttons = page.getByRole("button", { name: "Retry" });
  const title = await region(page, "Needs attention").getByRole("link").first().textContent();
  const retries = [];
  page.on("request", (request) => request.url().endsWith("task.retry") && retries.push(request));
  await buttons.first().click();
  await eventually(() => buttons.count()).toBe(2);
  expect(await page.evaluate(() => document.activeElement.closest("section")?.ariaLabel)).toBe("Needs attention");
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await see(toastsOf(page), `Reopened “${title}”`);
  await expectUsable(page);
  expect(retries).toHaveLength(1);
  expect(await idsIn(memory, "ready")).toEqual([title.at(-1)]);
});

test("a task is edited, reassigned, noted and scheduled, and an edit undoes nobody else's", async () => {
  const fill = async (_, memory) => {
    await assign(memory, "t", { deadline: "2099-01-01T00:00:30Z", review_by: "auditor" });
    await memory.as("builder").task.claim();
  };
  const { page, memory } = await openDashboard({ fill, view: "task?id=t", failures: ["422"] });
  await press(page, "Edit…");
  expect(await page.getByLabel("Deadline").inputValue()).toBe("2099-01-01T09:00");
  await memory.task.edit({ task_id: "t", description: "From elsewhere" });
  await see(page, "From elsewhere");
  await dialogOf(page).getByText("More options").click();
  await submit(page, "Save", { Title: "Renamed", Reviewers: "", "Time for an attempt": "45m" });
  await see(region(page, "Timeline"), "Title: Task t → Renamed");
  expect(await taskIn(memory, "t")).toMatchObject({
    description: "From elsewhere",
    deadline: "2099-01-01T00:00:30Z",
    review_by: null,
    timeout: 2700,
    holder: "builder",
  });

  await press(page, "Note…");
  await submit(page, "Add note", { Note: "Use the new key" });
  await see(region(page, "Timeline"), "Use the new key");

  await press(page, "Reassign…");
  await submit(page, "Reassign", { Assignee: "research" });
  expect(await taskIn(memory, "t")).toMatchObject({ assigned_to: "research", holder: null, state: "ready" });

  await press(page, "Schedule…");
  await fillIn(page, { "Not before": "2098-01-01T09:00", Repeat: "every so often" });
  await press(dialogOf(page), "Schedule");
  await see(dialogOf(page).locator(".problem"), /^Repeat /);
  await submit(page, "Schedule", { Repeat: "0 9 * * 1" });
  await see(region(page, "Standing"), /It can be claimed in \d+y/);
  await see(region(page, "Details"), "0 9 * * 1 (Asia/Tokyo)");
  expect(await taskIn(memory, "t")).toMatchObject({ state: "waiting", not_before: "2098-01-01T00:00:00.000Z" });
});

test("a failed task is dismissed, and many are retried or cancelled at once", async () => {
  const { page, show, memory } = await openDashboard({ fill: failing("a", "b", "c", "d", "e") });
  await press(rowOf(page, "Task e"), "Dismiss…");
  await submit(page, "Dismiss task");
  await rowOf(page, "Task e").waitFor({ state: "detached" });
  await assign(memory, "open");

  await show("list");
  for (const id of ["a", "b", "open"]) await page.getByLabel(`Select Task ${id}`).check();
  await see(page, "3 selected");
  await expectUsable(page);
  await press(page, "Retry");
  await see(toastsOf(page), /Reopened 2 tasks.*1 was left/);
  expect(await idsIn(memory, "ready")).toEqual(["a", "b", "open"]);

  await page.getByLabel("State").selectOption("failed");
  await eventually(() => page.locator("tbody tr").count()).toBe(2);
  await page.getByLabel("Select all on this page").check();
  await press(page, "Cancel…");
  await submit(page, "Cancel 2 tasks");
  await see(page, "No task matches");
  expect(await idsIn(memory, "cancelled")).toEqual(["c", "d", "e"]);
});

test("the fleet, or one role, is paused and resumed, and an agent is added", async () => {
  const { page, memory } = await openDashboard({ fill: (_, memory) => assign(memory, "t") });
  const claim = (agent) =>
    memory
      .as(agent)
      .task.claim()
      .then(
        ({ task }) => task.task_id,
        (error) => error.details.reason,
      );
  await press(page, "Add agent");
  await submit(page, "Add", { Name: "mason", Roles: "builder" });
  await see(region(page, "Agents"), "mason");
  await press(page, "Add agent");
  await submit(page, "Add", { Name: "mason", Roles: "auditor" });
  await see(toastsOf(page), "mason was already known, and has the roles: builder, auditor");

  for (const [target, words] of [
    ["", "the whole fleet"],
    ["builder", "builder"],
  ]) {
    await press(page, "Pause…");
    await submit(page, "Pause", { "Agent or role": target });
    await see(page, `New claims are paused for ${words}.`);
    expect(await claim("mason")).toBe("paused");
    await press(page, "Resume");
    await page.getByText("New claims are paused").waitFor({ state: "detached" });
  }
  expect(await claim("mason")).toBe("t");
});
