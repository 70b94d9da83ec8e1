import { expect, test } from "vitest";
import {
  assign,
  dialogOf,
  dismissDialog,
  eventually,
  expectUsable,
  fillIn,
  follow,
  openDashboard,
  press,
  problemBeside,
  region,
  rowOf,
  see,
  signIn,
  submit,
  useChromium,
} from "./open-dashboard.js";

useChromium();

const send = (from, recipient, message_id, more) =>
  from.mail.send({ recipient, message_id, subject: `About ${message_id}`, body: `Body of ${message_id}.`, ...more });
const inboxOf = async (agent) => (await agent.mail.inbox()).messages;
const taskIn = async (memory, task_id) => (await memory.task.show({ task_id })).task;

/** A question, two approvals, a failure and a message. */
async function waitingForAPerson(_, memory) {
  const [coordinator, builder] = ["coordinator", "builder"].map(memory.as);
  const reports = {
    asks: { status: "blocked", message: "Which port?" },
    good: { status: "completed" },
    bad: { status: "completed" },
    broken: { status: "failed", message: "No disk" },
  };
  for (const [task_id, report] of Object.entries(reports)) {
    await assign(coordinator, task_id, { review_by: "operator" });
    await builder.task.update({ task_id, ...report });
  }
  await send(builder, "operator", "hello", { task_id: "good" });
}

test("Mail opens on the inbox, where questions are answered, work is judged and the rest is acknowledged", async () => {
  const { page, memory } = await openDashboard({ fill: waitingForAPerson });
  await follow(page, /^Mail 5\s+in your inbox/);
  const item = (text) => rowOf(region(page, "Inbox"), text);
  await see(item("Which port?"), "Question", "Answer…");
  await expectUsable(page);

  await press(item("Which port?"), "Answer…");
  await submit(page, "Answer", { "Your answer": "8080" });
  const { context } = await memory.as("builder").task.claim({ task_id: "asks" });
  expect(JSON.stringify(context.handover)).toContain("8080");

  await press(item("Task good"), "Approve…");
  await submit(page, "Approve");
  expect(await taskIn(memory, "good")).toMatchObject({ state: "completed", audit: { verdict: "pass" } });

  await press(item("Task bad"), "Reject…");
  await press(dialogOf(page), "Reject");
  await eventually(() => problemBeside(page, "Findings")).toBe("Say what must change.");
  await submit(page, "Reject", { Findings: "No tests\n\nNo docs" });
  const findings = ["No tests", "No docs"].map((description) => ({ description, severity: "high" }));
  expect(await taskIn(memory, "bad")).toMatchObject({ state: "ready", audit: { verdict: "fail", findings } });

  await press(item("No disk"), "Acknowledge");
  await see(page, "Inbox (1)");
  await press(item("Body of hello"), "Reply");
  await submit(page, "Send", { Message: "Hello yourself" });
  await see(page, "Nothing waits for you");
  expect(await inboxOf(memory.as("operator"))).toEqual([]);
});

test("a task's page answers, approves and acknowledges too, for an admin of any name", async () => {
  const { page, show, memory } = await openDashboard({ fill: waitingForAPerson, failures: ["401"] });
  await signIn(page, (await memory.token.create({ agent_id: "ada", access: "admin" })).token);
  await see(page, "ada · admin");
  await show("task?id=asks");
  await press(region(page, "Standing"), "Answer…");
  await submit(page, "Answer", { "Your answer": "8080" });
  await see(region(page, "Timeline"), "ada answered", "8080");

  await show("task?id=good");
  await press(rowOf(region(page, "In your inbox"), "Body of hello"), "Acknowledge");
  await press(region(page, "Standing"), "Approve…");
  await submit(page, "Approve", { Findings: "Slow on large files" });
  await see(region(page, "Timeline"), "Pass with warnings", "Slow on large files");
  await region(page, "In your inbox").waitFor({ state: "detached" });
});

test("a verdict does not fall on work that was submitted after the form opened", async () => {
  const { page, memory } = await openDashboard({ fill: waitingForAPerson, view: "task?id=good", failures: ["409"] });
  await press(page, "Approve…");
  await memory.as("operator").task.audit({ task_id: "good", verdict: "fail", overall_score: 0, findings: [] });
  await memory.as("builder").task.claim({ task_id: "good" });
  await memory.as("builder").task.update({ task_id: "good", status: "completed" });
  await press(dialogOf(page), "Approve");
  await dialogOf(page).getByRole("alert").waitFor();
  expect((await taskIn(memory, "good")).state).toBe("in_review");
});

test("a message goes to everyone, and each reply to it has its own Reply, one Tab away", async () => {
  const { page, memory } = await openDashboard({ view: "mail?show=threads", failures: ["422"] });
  await press(page, "New message");
  await fillIn(page, { Recipient: "nobody", Subject: "Status?", Message: "How far are you?" });
  await press(page, "Send");
  await eventually(() => problemBeside(page, "Recipient")).toContain("not a known agent");
  await submit(page, "Send", { Recipient: "everyone" });
  const [{ message_id: reply_to }] = await inboxOf(memory.as("auditor"));
  for (const agent of ["builder", "research"]) await send(memory.as(agent), "operator", `from-${agent}`, { reply_to });

  await follow(region(page, "Threads"), /3 messages.*Body of from-research/);
  await see(region(page, "Thread"), "Body of from-research");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  expect(await page.getByLabel("Recipient").inputValue()).toBe("research");
  await dismissDialog(page);

  await press(rowOf(region(page, "Thread"), "Body of from-builder"), "Reply");
  await submit(page, "Send", { Message: "No hurry." });
  await see(region(page, "Thread"), "No hurry.");
  expect((await inboxOf(memory.as("builder"))).at(-1)).toMatchObject({ reply_to: "from-builder" });
  expect(await inboxOf(memory.as("operator"))).toMatchObject([{ message_id: "from-research" }]);
});

test("a long thread is summed up truly and opens on its newest message, and a search hit leads to its own", async () => {
  const fill = async (_, memory) => {
    const [builder, research] = ["builder", "research"].map(memory.as);
    await send(builder, "research", "origin");
    await send(research, "builder", "alarm", { reply_to: "origin", priority: "critical", body: "A zeppelin!" });
    const ids = Array.from({ length: 130 }, (_, at) => `r${at}`);
    for (const id of ids) await send(research, "builder", id, { reply_to: "origin" });
    await builder.mail.ack({ all: true });
  };
  const { page, show } = await openDashboard({ fill, view: "mail?show=threads" });
  const isInView = (text) =>
    rowOf(region(page, "Thread"), text).evaluate((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight;
    });
  await see(region(page, "Threads"), "About origin", "132 messages", "Critical");
  await page.getByRole("img", { name: "Not yet acknowledged" }).waitFor();
  await follow(page, "About origin");
  expect(await isInView("Body of r129.")).toBe(true);
  await follow(page, "Earlier messages");
  await see(region(page, "Thread"), "Body of r29.", "Body of origin.");

  await show("search?q=zeppelin");
  await follow(page, "About alarm");
  expect(await isInView("A zeppelin!")).toBe(true);
  await follow(page, "Latest messages");
  expect(await isInView("Body of r129.")).toBe(true);
});

test("the fleet's notices give times in the reader's zone, and an agent's words stay as written", async () => {
  const fill = async (_, memory) => {
    await assign(memory, "late");
    await memory.as("builder").task.claim({ lease: 0.001 });
    await memory.task.edit({ task_id: "late", deadline: "2020-01-01T10:00:00Z" });
    await assign(memory, "asks");
    await memory
      .as("builder")
      .task.update({ task_id: "asks", status: "blocked", message: "Since 2020-02-02T10:00:00Z?" });
  };
  const { page } = await openDashboard({ fill, view: "mail" });
  await see(page, /due by Jan 1, 2020, 7:00:00\sPM, and is in progress/, /ran out at \w+ \d+, \d{4}, /);
  await see(page, "Since 2020-02-02T10:00:00Z?");
});

test("the overview offers a whole question to answer, and a verdict whose notice was acknowledged", async () => {
  const message = `Which "port"?\n\n${"There are many. ".repeat(20)}\nThe last line`;
  const fill = async (store, memory) => {
    await waitingForAPerson(store, memory);
    await memory.as("builder").task.update({ task_id: "asks", status: "blocked", message, blockers: ["No key"] });
    await memory.mail.ack({ all: true });
  };
  const { page, memory } = await openDashboard({ fill });
  await see(region(page, "Needs attention"), 'Which "port"? There are many.');
  await press(page, "Answer…");
  await see(dialogOf(page), "The last line", "No key");
  await dismissDialog(page);

  await press(rowOf(region(page, "Awaiting approval"), "Task good"), "Approve…");
  await submit(page, "Approve");
  expect((await taskIn(memory, "good")).state).toBe("completed");
  await expectUsable(page);
});
