import { readFileSync } from "node:fs";
import { join } from "node:path";

/** What should have happened, each with whether the store and the repository say that it did. */
export async function checkOutcome(memory, { folder, git }, shown) {
  const [, slugify, tidy, publish] = shown;
  const events = (...tasks) => tasks.flatMap(({ timeline }) => timeline);
  const count = (name, ...tasks) => events(...tasks).filter(({ event }) => event === name).length;
  const verdicts = events(slugify).flatMap(({ agent, audit }) => (agent === "auditor-1" && audit?.verdict) || []);
  const { keys: findings } = await memory.keys({ type: "research_finding" });
  const { messages } = await memory.as("builder-2").mail.inbox();
  const { tasks } = await memory.task.list();
  const links = readFileSync(join(folder, "links.md"), "utf8");
  const isTidy = git("status", "--porcelain") === "" && git("worktree", "list").split("\n").length === 1;
  return [
    [
      "All four tasks are completed, and the bad record left nothing",
      tasks.map(({ state }) => state).join() === "completed,completed,completed,completed",
    ],
    ["The finding is stored and the mail was delivered", findings.length === 1 && messages[0]?.sender === "research-1"],
    ["The audit failed once, and the rework passed", /^fail(,pass)+$/.test(verdicts.join())],
    ["One conflict went back to its builder", count("conflict", slugify, tidy) === 1],
    ["The question was answered", count("answered", publish) === 1 && links.includes("https://example.com/")],
    ["The links cover the title that you committed meanwhile", links.includes("/notes-from-zurich)")],
    ["No worktree or stray file is left", isTidy],
  ];
}
