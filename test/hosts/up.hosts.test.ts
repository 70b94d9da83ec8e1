import { expect, test } from "vitest";
import { blocksOf } from "../support/doc-pages.js";
import { EVENTUALLY, storeOf } from "./harness/fleet.js";
import { audit, complete, HOSTS, shell, writeFile } from "./harness/host-tools.js";
import { inOrder } from "./harness/scripted-model.js";
import { sealedMachine, writeInto } from "./harness/sealed-machine.js";

/** A repository with one commit, whose test prints hello.txt. */
async function repositoryOn(script) {
  const machine = await sealedMachine(script);
  writeInto(machine.project, {
    "package.json": { scripts: { test: "test ! -e hello.txt || echo Tested $(cat hello.txt)" } },
  });
  await machine.run("git init -q && git add -A && git commit -qm Start");
  return machine;
}

async function untilLanded({ memory }, up) {
  const states = async () => (await memory.task.list({})).tasks.map(({ state }) => state);
  const isOver = async () =>
    up.child.exitCode !== null || (await states()).every((state) => /completed|failed|blocked/.test(state));
  await expect.poll(isOver, EVENTUALLY).toBe(true);
  expect(await states(), up.output.stdout + up.output.stderr).toEqual(["completed"]);
}

const isReview = ({ tools }) => tools.includes("fleet_task_audit");

test.each(HOSTS)("%s alone builds, tests, reviews and lands a change, under what setup wrote", async (host) => {
  const build = inOrder(writeFile("hello.txt", "Hello"), shell("npm test"), complete());
  const review = inOrder(shell("git show HEAD"), audit("pass"));
  const machine = await repositoryOn((turn) => (isReview(turn) ? review(turn) : build(turn)));
  await machine.run(`memory-sync setup --host ${host}`);
  const store = await storeOf(machine);
  await store.assign({ task_id: "t1" });
  await untilLanded(store, machine.start("exec memory-sync up --port 0"));

  expect(await machine.run("git show fleet/landed:hello.txt")).toBe("Hello\n");
  expect(machine.turns.findLast((turn) => !isReview(turn)).results[1]).toContain("Tested Hello");
  expect(machine.turns.at(-1).results[0]).toContain("+Hello");
});

test("the lines in hosts.md run a mixed fleet: Claude Code builds, and Codex fails it once and then passes it", async () => {
  const isRework = ({ sent }) => sent.includes("Greet the world.");
  const build = (turn) =>
    inOrder(
      shell("npm test"),
      isRework(turn) ? writeFile("world.txt", "World") : writeFile("hello.txt", "Hello"),
      complete(),
    )(turn);
  const verdict = ({ results }) =>
    results[0].includes("world.txt") ? audit("pass") : audit("fail", "Greet the world.");
  const review = inOrder(shell("ls"), verdict);
  const machine = await repositoryOn((turn) => (isReview(turn) ? review(turn) : build(turn)));
  const [{ code }] = blocksOf("docs/hosts.md").filter(({ testedIn }) => testedIn?.includes("up.hosts"));
  const lines = code.trim().split("\n");
  await machine.run(lines.slice(0, -1).join("\n"));
  const store = await storeOf(machine);
  const up = machine.start(`exec ${lines.at(-1)}`);
  await untilLanded(store, up);
  up.child.kill("SIGINT");
  await up.ended;

  const runs = machine.turns.filter(({ results }) => results.length === 0).map(({ host }) => host);
  expect(runs).toEqual(["claude", "codex", "claude", "codex"]);
  expect(await machine.run("git show fleet/landed:hello.txt fleet/landed:world.txt")).toBe("Hello\nWorld\n");
  expect(await machine.run("git status --porcelain; git worktree list | wc -l")).toBe("?? config.json\n1\n");
  expect((await store.memory.task.list({})).tasks[0].usage.tokens).toBe(machine.turns.length * 1100);
  expect(machine.commandLines()).toEqual([]);
});
