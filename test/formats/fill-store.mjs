/** Some of everything that a store can hold, through the public API. `pass(seconds)` moves the store's clock on. */
export async function fillStore(memory, pass) {
  await memory.agent.register({ id: "builder-2", roles: ["builder", "painter"] });
  await memory.agent.register({ id: "審査 🔍", roles: ["auditor"] });
  await fillKeys(memory.as("research"), pass);
  await fillRecords(memory);
  await fillTasks(memory, pass);
  await fillMail(memory);
  await fillSinceFormat2(memory);
}

async function fillKeys(research, pass) {
  for (const key of [
    "書架 😀",
    "\uffff",
    "__proto__",
    "a:b/c\\d",
    ',"value":',
    " spaced ",
    "'); --",
    "k".repeat(1024),
  ]) {
    await research.write({ key, value: key.length });
  }
  await research.write({ key: "text", value: 'line\r\n"two" \0 \u2028 \ud800 $$ \\' });
  await research.write({ key: "spelling", value_json: '{"2":40.0,"1":1E2,"é":"\\u00e9","__proto__":[[],{},null]}' });
  await research.write({ key: "nothing", value: null });
  await research.write({ key: "big", value: 2n ** 64n });
  await research.increment({ key: "big" });
  await research.write({ key: "expired", value: 1, ttl: 1 });
  await research.write({ key: "for an hour", value: true, ttl: 3600 });
  await research.write({ key: "for ages", value: true, ttl: 1000 * 365 * 86_400 });
  await research.write({ key: "plan", value: { shelves: 3 } });
  await research.delete({ key: "plan" });
  pass(2);
  await research.transact({
    writes: [
      { key: "plan", value: { shelves: 4 } },
      { key: "gone", value: -1.5e300 },
    ],
  });
  await research.patch({ key: "plan", patch: { wood: "birch" } });
  await research.delete({ key: "gone" });
  await research.read({ key: "plan" });
}

async function fillRecords(memory) {
  const research = memory.as("research");
  const having = (field) => ({ type: "object", required: [field], properties: { [field]: { type: "string" } } });
  await memory.schema.register({ name: "incident", schema: having("title") });
  await research.write({ key: "incident/old", schema: "incident", value: { title: "Warped" } });
  await memory.schema.register({
    name: "incident",
    schema: having("summary"),
    upgrade: { rename: { title: "summary" } },
  });
  await research.write({ key: "incident/new", value: { type: "incident", version: 2, data: { summary: "Split" } } });
  const sources = [{ url: "https://example.com/birch", relevance: 0.5 }];
  await research.finding.share({
    topic: "Plywood",
    summary: "Birch sags least",
    confidence: 0.9,
    sources,
    tags: ["wood"],
  });
  await research.write({
    key: "glue",
    schema: "research_finding",
    value: { topic: "Glue", summary: "Hide", confidence: 0, sources },
  });
}

async function fillTasks(memory, pass) {
  const [coordinator, builder, auditor] = ["coordinator", "builder-2", "審査 🔍"].map(memory.as);
  const assign = (task_id, fields) =>
    coordinator.task.assign({ task_id, assigned_to: "painter", title: task_id, description: "", ...fields });
  const start = async (task_id, fields, lease = 3600) => {
    await assign(task_id, fields);
    await builder.task.claim({ task_id, lease });
  };
  const report = (task_id, status, fields) => builder.task.update({ task_id, status, ...fields });
  const judge = async (task_id, verdict, findings) => {
    await auditor.task.claim({ task_id });
    await auditor.task.audit({ task_id, verdict, findings, overall_score: 50.5 });
  };

  await start("completed", { review_by: "auditor", chat: 12345678901234567890n });
  for (let step = 1; step <= 9; step++) await report("completed", "in_progress", { progress_pct: step * 10 });
  await builder.task.output({ task_id: "completed", language: "none", files: [{ path: "cuts.txt", lines: 4 }] });
  await report("completed", "completed");
  await judge("completed", "fail", [{ severity: "high", description: "Too short" }]);
  await builder.task.claim({ task_id: "completed" });
  await report("completed", "completed", { artifacts: ["shelf.png"] });
  await judge("completed", "pass", []);

  await start("lapsed", {}, 1);
  pass(2);
  await start("held", { dependencies: ["completed"], context_keys: ["plan"] });
  await assign("waiting", { dependencies: ["completed", "held"], priority: "critical" });
  await assign(`ready ${"😀".repeat(70)}`, { title: "Its id is hashed", deadline: "2030-01-01T09:00:00+09:00" });
  await start("blocked");
  await report("blocked", "blocked", { blockers: ["No saw"], cost_usd: 1.5 });
  await start("in review", { review_by: "auditor" });
  await report("in review", "completed");
  await start("failed");
  await report("failed", "failed", { message: "Split" });
  await assign("cancelled");
  await coordinator.task.cancel({ task_id: "cancelled", reason: "Not needed" });
}

async function fillMail(memory) {
  const [coordinator, builder] = ["coordinator", "builder-2"].map(memory.as);
  const send = (from, message_id, recipient, more) =>
    from.mail.send({ message_id, recipient, subject: message_id, body: "Oak or birch?\n", ...more });
  await send(coordinator, "question", "painter", { task_id: "held", channel: "workshop" });
  await builder.mail.ack({ message_id: "question" });
  await send(builder, "answer", "coordinator", { reply_to: "question" });
  await send(coordinator, "thanks", "builder-2", { reply_to: "answer" });
  await send(coordinator, "to all", "*broadcast*", { priority: "critical" });
  await builder.mail.ack({ message_id: "to all" });
}

/** Under agents of their own, so that the rest can be asked of every format. */
async function fillSinceFormat2(memory) {
  for (const id of ["foreman", "joiner", "idler"]) await memory.agent.register({ id });
  const [foreman, joiner] = ["foreman", "joiner"].map(memory.as);
  const assign = (task_id, fields) =>
    foreman.task.assign({ task_id, assigned_to: "joiner", title: task_id, description: "", ...fields });
  const claim = (task_id, fields) => joiner.task.claim({ task_id, lease: 3600, ...fields });

  await assign("delayed", { not_before: new Date(Date.now() + 7_200_000).toISOString() });
  await assign("yearly", { repeat: "0 9 1 1 *", timezone: "Europe/Paris" });
  await assign("parent", { timeout: 7200, review_by: ["foreman", "operator"] });
  await claim("parent");
  await assign("child", { parent: "parent" });
  await foreman.task.note({ task_id: "parent", message: "Use dowels" });
  await joiner.task.update({ task_id: "parent", status: "completed", usage: { tokens: 1200, cost_usd: 0.25 } });
  await claim("child");
  await assign("to land");
  await claim("to land", { defer_submit: true });
  await joiner.task.update({ task_id: "to land", status: "completed" });
  await joiner.task.submit({ task_id: "to land", attempt: 1, branch: { name: "fleet/a", commit: "0".repeat(40) } });
  await assign("paused", { assigned_to: "idler" });
  await memory.pause({ target: "idler" });
  const finding = { topic: "Screws", confidence: 0.5, sources: [] };
  const { key } = await joiner.finding.share({ ...finding, summary: "Brass holds" });
  await joiner.finding.share({ ...finding, summary: "Brass snaps", supersedes: [key] });
}
