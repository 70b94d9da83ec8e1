// A row's `options` go to every contender in it. A contender is "module.export" under contenders/.
// Where a peer has several `settings`, each is measured and its best one counts.
import { drainRound, idleRound, sharedRound, taskRound, wakeRound } from "./rounds.mjs";

const denoKv = { peer: "@deno/kv", contender: "deno-kv.keys" };
const langGraph = {
  peer: "LangGraph PostgresStore",
  contender: "langgraph.keys",
  settings: { "10 connections": { connections: 10 }, "32 connections": { connections: 32 } },
};
const graphileWorker = {
  peer: "graphile-worker",
  contender: "graphile-worker.tasks",
  settings: {
    "v0.16": { version: 16 },
    "v0.18 without batching": { version: 18 },
    "v0.18 with batching": { version: 18, batching: true },
  },
};
const serverMemory = { peer: "server-memory", contender: "mcp.serverMemory" };
const echo = { peer: "bare node:http echo", contender: "rest.echo" };
const bareNode = { peer: "node -e 0", contender: "command.bareNode" };

const rowsOf = (kind) => (name, work, options, against) => ({ ...kind, name, work, options, against });
const keyRow = rowsOf({ contender: "library.keys" });
const taskRow = rowsOf({ contender: "library.tasks", round: taskRound });
const mcpRow = rowsOf({ contender: "mcp.ours" });
const restRow = rowsOf({ contender: "rest.ours" });
const commandRow = rowsOf({ contender: "command.ours", unit: " ms" });
const wakeRow = rowsOf({ contender: "waking.ours", round: wakeRound, unit: " ms" });
const idleRow = rowsOf({ contender: "waking.ours", round: idleRound, unit: "%" });
const upRow = (unit) => rowsOf({ contender: "up.ours", unit });

const sqlite = { backend: "sqlite", durability: "disk" };
const unsynced = { backend: "sqlite", durability: "process" };
const file = { backend: "file", durability: "disk" };
const postgres = { backend: "postgres", durability: "disk" };
const inWorktrees = { ...sqlite, worktree: true };

const plainjob = { peer: "plainjob", contender: "plainjob.tasks" };
const postgresQueues = [
  { peer: "graphile-worker", contender: "graphile-worker.tasks", options: { version: 16 } },
  { peer: "pg-boss", contender: "pg-boss.tasks" },
];
const fleetRow = rowsOf({ contender: "library.tasks", round: drainRound });

/** Each process holds one task at a time. The targets are for sixteen, against the first peer. */
function fleetRows(name, label, place, [first, ...others]) {
  return [1, 4, 16].flatMap((processes) => {
    const options = { ...place, processes, inFlight: 1 };
    const work = `${label} tasks, ${processes} ${processes === 1 ? "process" : "processes"}`;
    const target = (atLeast) => (processes === 16 ? { atLeast } : {});
    const alone = { peer: "our one process", contender: "library.tasks", options: { processes: 1 }, atLeast: 0.8 };
    return [
      fleetRow(`${name}-fleet-${processes}`, `${work}, with claim_next`, { ...options, claimNext: true }, [
        { ...first, ...target(1) },
        ...others,
      ]),
      fleetRow(`${name}-fleet-${processes}-calls`, `${work}, separate calls`, options, [
        { ...first, ...target(0.6) },
        ...(processes === 16 ? [alone] : []),
      ]),
    ];
  });
}

const manyWriters = { action: "own", processes: 16 };
const sharedKeyRow = rowsOf({ contender: "library.keys", round: sharedRound });

export const rows = [
  ...fleetRows("sqlite", "SQLite", sqlite, [plainjob]),
  ...fleetRows("pg", "PostgreSQL", postgres, postgresQueues),
  sharedKeyRow("sqlite-write-16", "SQLite writes to different keys, 16 processes", { ...sqlite, ...manyWriters }, [
    { ...denoKv, atLeast: 1 },
  ]),
  sharedKeyRow("pg-write-16", "PostgreSQL writes to different keys, 16 processes", { ...postgres, ...manyWriters }, [
    { ...langGraph, settings: { "1 connection each": { connections: 1 } }, atLeast: 1 },
  ]),
  keyRow("sqlite-write", "SQLite write, c=64", { ...sqlite, action: "write", inFlight: 64 }, [
    { ...denoKv, atLeast: 10 },
  ]),
  keyRow(
    "sqlite-write-new",
    "SQLite write of a new key that makes a new task, c=64",
    { ...sqlite, action: "insert", inFlight: 64 },
    [denoKv],
  ),
  keyRow("sqlite-write-1", "SQLite write, c=1", { ...sqlite, action: "write" }, [
    { ...denoKv, atLeast: 1.5 },
    { peer: "bare upsert with fsync", contender: "bare.upsert", atLeast: 0.7 },
  ]),
  keyRow("sqlite-write-nosync", "SQLite write without fsync, c=1", { ...unsynced, action: "write" }, [
    { peer: "bare upsert without fsync", contender: "bare.upsert", atLeast: 0.5 },
  ]),
  keyRow("sqlite-read", "SQLite read, c=1", { ...sqlite, action: "read" }, [{ ...denoKv, atLeast: 10 }]),
  keyRow("file-write-1", "File write, c=1", { ...file, action: "write" }, [
    { peer: "bare write, fsync and rename", contender: "bare.replaceFile", atLeast: 0.5 },
  ]),
  keyRow("file-write", "File write, c=64", { ...file, action: "write", inFlight: 64 }, [
    { peer: "our file write, c=1", contender: "library.keys", options: { inFlight: 1 }, atLeast: 20 },
  ]),
  keyRow("file-read", "File read, c=1", { ...file, action: "read" }, [
    { peer: "our SQLite read", contender: "library.keys", options: sqlite, atLeast: 0.5 },
  ]),
  taskRow("sqlite-task", "SQLite task, c=16", { ...sqlite, inFlight: 16 }, [
    { peer: "plainjob with fsync", contender: "plainjob.tasks", atLeast: 3 },
  ]),
  taskRow("sqlite-task-nosync", "SQLite task without fsync, c=16", { ...unsynced, inFlight: 16 }, [
    { peer: "plainjob without fsync", contender: "plainjob.tasks", atLeast: 1 },
  ]),
  keyRow("pg-write", "PostgreSQL write, c=64", { ...postgres, action: "write", inFlight: 64 }, [
    { ...langGraph, atLeast: 4 },
  ]),
  keyRow("pg-read", "PostgreSQL read, c=64", { ...postgres, action: "read", inFlight: 64 }, [
    { ...langGraph, atLeast: 4 },
  ]),
  taskRow("pg-task", "PostgreSQL task, c=16", { ...postgres, inFlight: 16 }, [{ ...graphileWorker, atLeast: 2 }]),
  taskRow("pg-task-4", "PostgreSQL task, 4 processes at c=16", { ...postgres, inFlight: 16, processes: 4 }, [
    graphileWorker,
  ]),
  mcpRow("mcp-write", "MCP write without fsync, as its peer", { ...unsynced, action: "write" }, [
    { ...serverMemory, atLeast: 8 },
  ]),
  mcpRow("mcp-write-sync", "MCP write with fsync, unlike its peer", { ...sqlite, action: "write" }, [serverMemory]),
  mcpRow("mcp-read", "MCP read", { ...sqlite, action: "read" }, [{ ...serverMemory, atLeast: 8 }]),
  restRow("rest-write", "REST write, 64 connections", { ...sqlite, action: "write", inFlight: 64 }, [
    { ...echo, atLeast: 0.35 },
  ]),
  restRow("rest-read", "REST read, 64 connections", { ...sqlite, action: "read", inFlight: 64 }, [
    { ...echo, atLeast: 0.5 },
  ]),
  commandRow("cli-sqlite-write", "Command: SQLite write", { ...sqlite, action: "write" }, [
    { ...bareNode, atMost: 2.2 },
  ]),
  commandRow("cli-sqlite-read", "Command: SQLite read", { ...sqlite, action: "read" }, [{ ...bareNode, atMost: 2.2 }]),
  commandRow("cli-file-write", "Command: file write", { ...file, action: "write" }, [{ ...bareNode, atMost: 2.8 }]),
  commandRow("cli-file-read", "Command: file read", { ...file, action: "read" }, [{ ...bareNode, atMost: 2.8 }]),
  commandRow("cli-pg-read", "Command: PostgreSQL read", { ...postgres, action: "read" }, [{ ...bareNode, atMost: 3 }]),
  wakeRow("wake-sqlite", "Waking another process on SQLite, p99", { ...sqlite, processes: 2 }, [
    { peer: "@deno/kv", contender: "waking.denoKv", ownAtMost: 20 },
  ]),
  wakeRow("wake-file", "Waking another process on file, p99", { ...file, processes: 2 }, [{ ownAtMost: 20 }]),
  wakeRow("wake-pg", "Waking another process on PostgreSQL, p99", { ...postgres, processes: 2 }, [{ ownAtMost: 20 }]),
  idleRow("idle-sqlite", "An idle waiter's share of a core, SQLite", sqlite, [{ ownAtMost: 1 }]),
  idleRow("idle-file", "An idle waiter's share of a core, file", file, [{ ownAtMost: 1 }]),
  idleRow("idle-pg", "An idle waiter's share of a core, PostgreSQL", postgres, [{ ownAtMost: 1 }]),
  upRow(" ms")("up-start", "Under up, from assigning to the program's start, p95", { ...sqlite, figure: "start" }, [
    { ownAtMost: 50 },
  ]),
  upRow(" ms")(
    "up-start-worktree",
    "The same with a worktree of 1,000 files, p95",
    { ...inWorktrees, figure: "start" },
    [{ ownAtMost: 500 }],
  ),
  upRow("%")("up-idle", "up with 16 idle workers, share of a core", { ...inWorktrees, figure: "core" }, [
    { ownAtMost: 1 },
  ]),
  upRow(" MB")("up-memory", "up with 16 idle workers, memory", { ...inWorktrees, figure: "memory" }, [
    { ownAtMost: 150 },
  ]),
];
