// One case or more for every operation. A case's name starts with its operation's. It sets the scene through
// `memory` (the library, as the agent builder), passes the input to `timed` once, and leaves no task held.
import { finding, keyOf, prose, RARE_WORD, seededValue, UNIVERSAL_WORD, word } from "../stores/seeded-data.mjs";

const plain = (input) => (scene) => scene.timed(input);
const anyNumber = ({ random, shape }) => Math.floor(random() * shape.keys);
const anyKey = (scene) => keyOf(anyNumber(scene));
const notes = (scene) => seededValue(10 * anyNumber(scene) + 1, scene.shape.bytes);
const typed = (scene) => seededValue(10 * anyNumber(scene), scene.shape.bytes);
const letter = ({ random }) => ({ recipient: "builder", subject: prose(random, 30), body: prose(random, 200) });

const assignment = (scene) => ({
  assigned_to: "builder",
  priority: "critical",
  title: prose(scene.random, 30),
  description: prose(scene.random, 150),
  context_keys: [anyKey(scene)],
});

/** A case on a new task that `steps` have brought to some state. It is cancelled afterwards, unless it has ended. */
const onTask = (steps, inputOf, agent) => async (scene) => {
  const { memory, timed } = scene;
  const { task_id } = (await memory.task.assign(assignment(scene))).task;
  for (const step of steps) await (typeof step === "string" ? memory.task[step]({ task_id }) : step(scene, task_id));
  await timed(inputOf(task_id, scene), undefined, agent);
  const { task } = await memory.task.show({ task_id });
  if (!["completed", "cancelled"].includes(task.state)) await memory.task.cancel({ task_id });
};
const block = ({ memory }, task_id) => memory.task.update({ task_id, status: "blocked" });
async function completeDeferred({ memory }, task_id) {
  await memory.task.claim({ task_id, defer_submit: true });
  await memory.task.update({ task_id, status: "completed" });
}
async function submitAndLand({ memory, as }, task_id) {
  await memory.task.submit({ task_id, attempt: 1, branch: { name: "work", commit: "0".repeat(40) } });
  await as("landing").task.claim({ task_id });
}
const byId = (task_id) => ({ task_id });
const onHeldTask = (fields) => onTask(["claim"], (task_id) => ({ task_id, attempt: 1, ...fields }));

const onMessage = (inputOf) => async (scene) =>
  scene.timed(inputOf((await scene.memory.mail.send(letter(scene))).message_id));

const search = (input) => async (scene) => {
  await scene.memory.search({ query: "caught up" });
  await scene.timed(input);
};

export const everydayCases = {
  read: (scene) => scene.timed({ key: anyKey(scene) }),
  keys: plain({}),
  "keys by prefix": plain({ prefix: "site/57/" }),
  "keys by a type with none": plain({ type: "audit_report" }),
  "keys by an agent with none": plain({ by: "newcomer" }),
  history: (scene) => scene.timed({ key: anyKey(scene) }),
  changes: plain({ limit: 100 }),
  "changes by a prefix with none": plain({ prefix: "absent/" }),
  "search for a rare word": search({ query: RARE_WORD }),
  "search for a word in every value": search({ query: UNIVERSAL_WORD }),
  "search for common words, by tag": search({ query: `${word(0)} ${word(1)}`, tag: word(7) }),
  "search by an agent with none": search({ query: UNIVERSAL_WORD, by: "newcomer" }),
  index: plain({}),
  stats: plain({}),
  board: plain({}),
  pending: plain({}),
  brief: onTask(["claim"], () => ({})),
  validate: (scene) => scene.timed({ value: typed(scene) }),
  write: (scene) => scene.timed({ key: anyKey(scene), value: notes(scene) }),
  "write of a record": (scene) => scene.timed({ key: anyKey(scene), value: typed(scene) }),
  patch: (scene) => scene.timed({ key: keyOf(1), patch: { data: { confidence: scene.random() } } }),
  increment: plain({ key: "visits" }),
  transact: (scene) =>
    scene.timed({ writes: [2, 3].map((n) => ({ key: keyOf(n), value: notes(scene) })), deletes: ["absent"] }),
  async delete(scene) {
    await scene.memory.write({ key: "passing", value: notes(scene) });
    await scene.timed({ key: "passing" });
  },
  async "task.assign"(scene) {
    const task_id = `new-${scene.random()}`;
    await scene.timed({ task_id, ...assignment(scene) });
    await scene.memory.task.cancel({ task_id });
  },
  "task.claim": onTask([], () => ({})),
  "task.update": onHeldTask({ status: "completed", message: "Measured" }),
  "task.output": onHeldTask({ language: "python", files: [{ path: "survey.py" }] }),
  "task.renew": onHeldTask({}),
  "task.capture": onHeldTask({ text: "Compiling\n" }),
  "task.log": plain({ task_id: "job-3" }),
  "task.release": onHeldTask({}),
  "task.attempt": onHeldTask({}),
  "task.reserve": onHeldTask({}),
  "task.spend": onHeldTask({ usage: { tokens: 1000, cost_usd: 0.01 } }),
  "task.update with claim_next": onHeldTask({ status: "completed", claim_next: true }),
  "task.edit": onTask([], (task_id) => ({ task_id, title: "Another title" })),
  "task.note": onTask([], (task_id) => ({ task_id, message: "Use metric units" })),
  "task.answer": onTask([block], (task_id) => ({ task_id, message: "Yes" })),
  "task.submit": onTask([completeDeferred], (task_id) => ({ task_id, attempt: 1 })),
  "task.bounce": onTask(
    [completeDeferred, submitAndLand],
    (task_id) => ({ task_id, attempt: 2, message: "a.txt" }),
    "landing",
  ),
  "task.cancel of an agent's, as a dry run": plain({ assigned_by: "newcomer", state: "blocked", dry_run: true }),
  "task.list of the stuck": plain({ attention: "stuck" }),
  "task.list of the claimable": plain({ claimable: true }),
  async pause({ memory, timed }) {
    await timed({ target: "research" });
    await memory.resume();
  },
  async resume({ memory, timed }) {
    await memory.pause({ target: "research" });
    await timed({});
  },
  usage: plain({}),
  tick: plain({}),
  async "notice.raise"({ memory, timed }) {
    await timed({ cause: "disk", subject: "The disk is filling" });
    await memory.notice.clear({ cause: "disk" });
  },
  async "notice.clear"({ memory, timed }) {
    await memory.notice.raise({ cause: "disk", subject: "The disk is filling" });
    await timed({ cause: "disk" });
  },
  "task.cancel": onTask([], byId),
  "task.retry": onTask(["cancel"], byId),
  "task.audit": plain({ task_id: "job-1", verdict: "pass", findings: [], overall_score: 90 }),
  "task.show": plain({ task_id: "job-3" }),
  "task.list": plain({}),
  "task.list of an agent's finished": plain({ state: "completed", assigned_to: "research" }),
  "task.activity": plain({}),
  "task.graph": plain({}),
  "mail.send": (scene) => scene.timed(letter(scene)),
  "mail.inbox": plain({}),
  "mail.ack": onMessage((id) => ({ message_ids: [id] })),
  "mail.thread": onMessage((message_id) => ({ message_id })),
  "mail.list": plain({}),
  "mail.threads": plain({}),
  "finding.share": ({ timed, random }) => timed(finding(random, prose(random, 200))),
  async "finding.retire"({ memory, timed, random }) {
    const { key } = await memory.finding.share(finding(random, prose(random, 200)));
    await timed({ key, reason: "Measured again" });
  },
  "finding.list": plain({}),
  "agent.register": ({ timed, random }) => timed({ id: "builder-2", roles: [`role-${Math.floor(random() * 1e6)}`] }),
  "agent.list": plain({}),
  "schema.list": plain({}),
  "schema.show": plain({ name: "audit_report" }),
  "schema.register": ({ timed, random }) =>
    timed({
      name: `sample_${Math.floor(random() * 1e9)}`,
      schema: { type: "object", required: ["depth"], properties: { depth: { type: "number" } } },
    }),
  cleanup: plain({}),
  init: plain({}),
};

/** Their time is the whole store's, so each is called once. They run in this order, and each uses the one before. */
export const wholeStoreCases = {
  doctor: plain({}),
  export: ({ timed, folder }) => timed({ file: `${folder}/export.jsonl` }),
  import: ({ timed, folder, spare }) => timed({ file: `${folder}/export.jsonl` }, spare),
  migrate: ({ timed, spare }) => timed({ to: `${spare.folder}/migrated` }, spare),
  compact: plain({}),
};

/** Only the first call finds anything to do. */
export const onceCases = { "cleanup of finished work": plain({ older_than: 0 }) };

/** Last, because the first token locks the server. */
export const tokenCases = {
  "token.create": plain({ agent_id: "builder" }),
  "token.list": plain({}),
  "token.revoke": async ({ memory, timed }) => timed({ id: (await memory.token.create({ agent_id: "builder" })).id }),
};

export const operationOf = (caseName) => caseName.split(" ")[0];

export const caseNames = Object.keys({ ...everydayCases, ...wholeStoreCases, ...onceCases, ...tokenCases });

/** The library has one method for each operation in the table, and these besides. */
const OWN_METHODS = ["as", "close", "update", "watch"];

export function operationsWithoutCase(memory) {
  const names = Object.entries(memory).flatMap(([name, member]) =>
    typeof member === "function" ? name : Object.keys(member).map((verb) => `${name}.${verb}`),
  );
  return names.filter((name) => !OWN_METHODS.includes(name) && !caseNames.map(operationOf).includes(name));
}
