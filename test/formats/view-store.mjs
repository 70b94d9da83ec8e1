/** All that users can see of a store, by the call that shows it. It leaves out the clock and the product's wording. */
export async function viewStore(memory, { asOperator = true } = {}) {
  const view = {};
  const see = async (name, input = {}, agent = undefined) => {
    const method = name.split(".").reduce((group, word) => group[word], agent ? memory.as(agent) : memory);
    const { why, ...result } = await method(input);
    view[[name, JSON.stringify(input), agent].join(" ").trim()] = result;
    return result;
  };
  const { revision, total_shared_keys, total_events, last_change, tasks } = await memory.stats();
  view.stats = { revision, total_shared_keys, total_events, last_change, tasks };
  for (const { key } of (await see("keys")).keys) await see("read", { key, raw: true });
  for (const key of ["plan", "gone", "big", "expired"]) await see("history", { key });
  await see("changes");
  await see("read", { key: "incident/old", version: 2 });
  for (const version of [1, 2]) {
    view[`schema ${version}`] = (await memory.schema.show({ name: "incident", version })).schema;
  }
  const { agents } = await see("agent.list");
  for (const { task_id } of (await see("task.list")).tasks) await see("task.show", { task_id });
  await see("mail.list");
  await see("mail.thread", { message_id: "answer" });
  await see("finding.list");
  await see("token.list");
  // Last, since the operator's look writes the notices that the clock has caused, which are no part of what was saved.
  for (const { id } of agents.filter(({ id }) => asOperator || id !== "operator")) {
    const inbox = await see("mail.inbox", {}, id);
    inbox.messages = inbox.messages.filter(({ cause }) => !["lapse", "overdue", "stuck"].includes(cause));
  }
  return JSON.parse(JSON.stringify(view, (_, value) => (typeof value === "bigint" ? { bigint: `${value}` } : value)));
}
