import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/repository.js";
import { eventually, project } from "./fleet.js";

const SEED = Number(process.env.SEED ?? 16);
const [TASKS, FILES, KILLS] = [50, 10, 30];

// Each run first leaves a mark of its own, and says so outside: every mark that was said must land. A task adds its line
// to a file that others edit too. Every seventh first leaves a bug for the check to find.
const BUILD = `
  id=$MEMORY_SYNC_TASK_ID; n=\${id#t}; mark=marks/$id.$MEMORY_SYNC_ATTEMPT; file=shared-$((n % ${FILES})).txt
  claim=$(cat); mkdir -p marks; : > $mark; echo $mark >> "$SCRIPTS/marks"
  sleep 0.0$((n % 10))
  grep -v '^[<=>]' $file > "$SCRIPTS/$id.$$"; grep -qx $id "$SCRIPTS/$id.$$" || echo $id >> "$SCRIPTS/$id.$$"
  mv "$SCRIPTS/$id.$$" $file
  case $claim in *"found a bug"*) rm -f bug-$id;; *) [ $((n % 7)) != 0 ] || : > bug-$id;; esac`;
const CHECK = `! ls bug-* 2>/dev/null || { echo found a bug; exit 1; }; sleep 0.05; git rev-parse HEAD >> "$SCRIPTS/passed"`;

/** The live processes that were started with this in their environment. */
function processesWith(text) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      if (!/^\d+$/.test(pid) || !readFileSync(`/proc/${pid}/environ`, "latin1").includes(text)) return [];
      return [{ pid: Number(pid), line: readFileSync(`/proc/${pid}/cmdline`, "latin1").replaceAll("\0", " ") }];
    } catch {
      return [];
    }
  });
}

test.runIf(process.platform === "linux")(
  `a fleet that is killed at random lands every change once (seed ${SEED})`,
  async () => {
    const shared = Object.fromEntries(Array.from({ length: FILES }, (_, at) => [`shared-${at}.txt`, "start\n"]));
    const workers = {
      builder: { command: ["sh", "-c", BUILD], count: 3, worktree: true },
      auditor: { command: ["sh", "-c", ": > reviewers-edit"], worktree: true, verdict: "exit-code" },
    };
    const fleet = await project({ workers, land: { check: ["sh", "-c", CHECK] } }, shared);
    const ids = Array.from({ length: TASKS }, (_, at) => `t${at + 1}`);
    // Neighbours in the queue share a file, and each task follows an earlier one, so work goes on until the last kill.
    const order = (id) => Number(id.slice(1));
    const queue = ids.toSorted(
      (a, b) => Math.floor(order(a) / 20) - Math.floor(order(b) / 20) || (order(a) % FILES) - (order(b) % FILES),
    );
    for (const [at, id] of queue.entries()) {
      const more = {
        max_attempts: 50,
        dependencies: at < 6 ? [] : [queue[at - 6]],
        ...(at % 3 === 0 && { review_by: "auditor" }),
      };
      await fleet.assign(id, "", more);
    }

    const lines = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []);
    const completed = async () => (await fleet.memory.stats()).tasks.completed;
    const ours = () => processesWith(`SCRIPTS=${fleet.root}`);
    const rounds = fc.record({
      victim: fc.constantFrom("up", "up", "everything", "programs", "interrupt"),
      after: fc.constantFrom(/landing.*\n$/, /builder.*started.*\n$/, /builder.*done.*\n$/),
      delay: fc.noBias(fc.integer({ min: 0, max: 250 })),
    });
    let userCommits = 0;
    let kills = 0;
    let up = await fleet.up();
    for (const { victim, after, delay } of fc.sample(rounds, { seed: SEED, numRuns: KILLS })) {
      // Spread over the whole run, whatever the machine's speed.
      await eventually(completed).toBeGreaterThanOrEqual(Math.floor((kills * (TASKS - 10)) / KILLS));
      await Promise.race([up.printed(after).catch(() => {}), sleep(1000)]);
      await sleep(delay);
      kills++;
      if (victim === "interrupt") expect((await up.stop("SIGINT")).code).toBe(0);
      else if (victim !== "programs") await up.stop("SIGKILL");
      const others = ours().filter(
        ({ line }) => victim === "everything" || (victim === "programs" && line.startsWith("sh -c \n")),
      );
      // By a command, which unlike process.kill does not mind one that has just ended.
      if (others.length > 0)
        execFileSync("sh", ["-c", 'kill -s KILL "$@" 2>/dev/null; :', "sh", ...others.map(({ pid }) => `${pid}`)]);
      fleet.commit({ "user.txt": `${++userCommits}\n` });
      writeFiles(fleet.folder, { "draft.txt": `${userCommits}` });
      if (victim !== "programs") up = await fleet.up();
    }
    await expect.poll(completed, { timeout: 200_000, interval: 100 }).toBe(TASKS);
    expect((await up.stop()).code).toBe(0);

    const landedLines = Object.keys(shared).flatMap((file) => fleet.landed(file).split("\n").slice(1));
    expect(landedLines.toSorted()).toEqual(ids.toSorted());
    const landings = fleet
      .git("log", "--format=%s", "fleet/landed")
      .split("\n")
      .filter((subject) => subject.startsWith("Land: "));
    expect(landings.toSorted()).toEqual(ids.map((id) => `Land: ${id}`).toSorted());
    const pointedAt = fleet.git("reflog", "--format=%H", "fleet/landed").split("\n");
    expect(new Set(pointedAt).size).toBe(TASKS);
    expect(lines(join(fleet.root, "passed"))).toEqual(expect.arrayContaining(pointedAt));
    const files = fleet.git("ls-tree", "-r", "--name-only", "fleet/landed").split("\n");
    expect(files).toEqual(expect.arrayContaining(lines(join(fleet.root, "marks"))));
    expect(files.filter((file) => /^(bug-|reviewers-edit|draft)/.test(file))).toEqual([]);

    await eventually(ours).toEqual([]);
    expect([fleet.leftovers(), fleet.branches()]).toEqual([[], ["fleet/landed", "main"]]);
    expect([fleet.git("status", "--porcelain"), fleet.git("branch", "--show-current")]).toEqual([
      "?? draft.txt",
      "main",
    ]);
    expect(fleet.git("log", "--format=%an", "main").split("\n")).toEqual(Array(userCommits + 1).fill("User"));
    fleet.git("fsck", "--no-dangling");

    const events = (await Promise.all(ids.map((task_id) => fleet.memory.task.show({ task_id })))).flatMap(
      ({ timeline }) => timeline,
    );
    const count = (isIt) => events.filter(isIt).length;
    const met = {
      conflicts: count(({ event }) => event === "conflict"),
      failedChecks: count(({ audit }) => audit?.verdict === "fail"),
      killedLandings: count(({ agent, message }) => agent === "landing" && message === "The fleet was restarted."),
      killedBuilds: count(
        ({ agent, message }) => agent.startsWith("builder") && message === "The fleet was restarted.",
      ),
    };
    expect(Math.min(...Object.values(met)), JSON.stringify(met)).toBeGreaterThan(0);
    if (process.env.SEED) console.log(met);
  },
);
