import { expect, test } from "vitest";
import { REQUEST_ID_HEADER } from "../../src/doors/http/protocol.js";
import {
  assign,
  dialogOf,
  dismissDialog,
  eventually,
  expectUsable,
  fillIn,
  follow,
  openDashboard,
  PHONE,
  press,
  problemBeside,
  see,
  submit,
  toastsOf,
  useChromium,
} from "./open-dashboard.js";

useChromium();

const TASK = { Title: "Once", Description: "Only", Assignee: "builder" };
const typedIn = (page, label) => dialogOf(page).getByLabel(label, { exact: true }).inputValue();

test("each problem is shown beside its field, in the form's words, with nothing typed lost", async () => {
  const fill = (_, memory) => assign(memory, "first");
  const { page, memory } = await openDashboard({ fill, failures: ["422", "404"] });
  await press(page, "Assign task");
  await fillIn(page, { Description: "Typed once", Assignee: "biulder", Reviewers: "nobody" });
  await press(page, "Assign");
  await see(page, "Title is required.");
  expect(await problemBeside(page, "Title")).toBe("Title is required.");
  expect(await problemBeside(page, "Assignee")).toContain('Did you mean "builder"?');
  expect(await problemBeside(page, "Reviewers")).toMatch(/^Reviewers /);
  await expectUsable(page);

  await fillIn(page, { Title: "Ship it", Assignee: "builder", Reviewers: "builder" });
  await press(page, "Assign");
  await page.getByText("Title is required.").waitFor({ state: "detached" });
  expect(await dialogOf(page).textContent()).not.toMatch(/review_by|assigned_to/);

  await fillIn(page, { Reviewers: "auditor, operator", "Depends on": "later, frist" });
  const suggested = () =>
    page.getByLabel("Depends on").evaluate(({ list }) => [...list.options].map((each) => each.value));
  await eventually(suggested).toEqual(["later, first"]);
  await press(page, "Assign");
  await eventually(() => problemBeside(page, "Depends on")).toContain('no task "frist". Did you mean "first"?');

  await page.getByLabel("Wait for tasks that do not exist yet").check();
  await page.getByLabel("Priority").selectOption("high");
  await submit(page, "Assign", { Deadline: "2099-01-01T09:00", "Depends on": "later, first", "Task id": "t1" });
  await follow(page, /^Open$/);
  await see(page, 'Waiting for "later"');
  expect((await memory.task.show({ task_id: "t1" })).task).toMatchObject({
    title: "Ship it",
    description: "Typed once",
    assigned_by: "operator",
    priority: "high",
    deadline: "2099-01-01T00:00:00.000Z",
    dependencies: ["later", "first"],
    stages: ["auditor", "operator"],
  });
});

test("a task needs no description", async () => {
  const { page, memory } = await openDashboard();
  await press(page, "Assign task");
  await submit(page, "Assign", { Title: "Ship", Assignee: "builder" });
  expect((await memory.task.list()).tasks).toMatchObject([{ title: "Ship", description: "" }]);
});

test("a used id replaces nothing, and the page says what really happened", async () => {
  const fill = (_, memory) => assign(memory, "used", { title: "Once", description: "Only" });
  const { page, memory } = await openDashboard({ fill, failures: ["409"] });
  await press(page, "Assign task");
  await fillIn(page, { ...TASK, Title: "Another", "Task id": "used" });
  await press(page, "Assign");
  await see(dialogOf(page).getByRole("alert"), '"used"');
  await submit(page, "Assign", TASK);
  await see(page.locator(".toast.tone-amber"), "“Once” was already assigned, and is ready. Nothing was changed.");
  expect((await memory.task.list()).tasks).toMatchObject([{ title: "Once" }]);
});

test.each([
  ["task.assign", "Assign task", "Assign", TASK, async (memory) => (await memory.task.list()).tasks],
  [
    "mail.send",
    "New message",
    "Send",
    { Recipient: "builder", Subject: "Once", Message: "Only" },
    async (memory) => (await memory.mail.list()).messages,
  ],
])(
  "%s happens once when its reply is lost, however late the next try",
  async (operation, button, verb, fields, made) => {
    const { page, memory } = await openDashboard({ failures: ["ERR_FAILED"] });
    // Under an id that is never sent again, which is how it looks once the store has forgotten the request.
    const loseReply = async (route) => {
      await route.fetch({ headers: { ...route.request().headers(), [REQUEST_ID_HEADER]: "forgotten" } });
      await route.abort();
    };
    await page.route(`**/v1/${operation}`, loseReply, { times: 1 });
    await press(page, button);
    await fillIn(page, fields);
    await press(page, verb);
    await see(page, "The server did not answer");
    await submit(page, verb);
    expect(await made(memory)).toHaveLength(1);
  },
);

test("a slow send ends only its own form, and Escape loses no typing", async () => {
  const { page, server, memory } = await openDashboard();
  await see(page, "Live");
  await press(page, "New message");
  await fillIn(page, { Recipient: "builder", Subject: "First", Message: "One" });
  server.signal("SIGSTOP");
  await press(page, "Send");
  await see(dialogOf(page), "Sending…");
  await dismissDialog(page);
  await press(page, "New message");
  expect(await typedIn(page, "Subject")).toBe("");
  await fillIn(page, { Subject: "Second", Message: "Half typed" });
  server.signal("SIGCONT");
  await see(toastsOf(page), "Sent “First” to builder.");
  expect(await typedIn(page, "Message")).toBe("Half typed");

  await dismissDialog(page);
  await press(page, "New message");
  expect(await typedIn(page, "Message")).toBe("Half typed");
  await press(page, "Discard");
  await page.locator("dialog").waitFor({ state: "detached" });
  await press(page, "New message");
  expect(await typedIn(page, "Message")).toBe("");
  expect((await memory.mail.list()).messages).toMatchObject([{ subject: "First" }]);
});

test("a send that runs out of time after its form has closed says so, and gives the form back", async () => {
  const { page, server, memory } = await openDashboard();
  await page.clock.install();
  await press(page, "New message");
  await fillIn(page, { Recipient: "builder", Subject: "Slow", Message: "Still here" });
  server.signal("SIGSTOP");
  await press(page, "Send");
  await dismissDialog(page);
  await page.clock.fastForward(31_000);
  await see(page.locator(".toast.tone-red"), "New message: The server did not answer within 30 seconds.");
  server.signal("SIGCONT");
  await press(page, "Reopen");
  expect(await typedIn(page, "Message")).toBe("Still here");
  await submit(page, "Send");
  expect((await memory.mail.list()).messages).toHaveLength(1);
});

test("on a phone, a long form keeps an outage and its own error in view", async () => {
  const { page, server } = await openDashboard({ device: PHONE, failures: ["net::ERR_"] });
  await see(page, "Live");
  await press(page, "Assign task");
  await fillIn(page, TASK);
  await server.kill();
  await page.getByLabel("Title").press("Enter");
  const alerts = dialogOf(page).getByRole("alert");
  await see(alerts, "Disconnected", "did not answer");
  const isOnTop = (alert) => {
    const { x, y, width, height } = alert.getBoundingClientRect();
    return alert.contains(document.elementFromPoint(x + width / 2, y + height - 2));
  };
  for (const alert of await alerts.all()) expect(await alert.evaluate(isOnTop)).toBe(true);
  await expectUsable(page);
});
