import { basename, join, normalize } from "node:path";
import { resolvePath } from "../../../config/config-file.js";
import { storesIn } from "../../../config/find-store.js";
import { stringifyJson } from "../../../json/stringify.js";
import { originalStats, originalTime } from "../../../operations/original-shapes.js";
import { STORE_FILES } from "../../../storage/location.js";
import { shellWord } from "../../../text/shell-words.js";
import { Invocation } from "../invocation.js";
import { fail } from "./keys.js";
import { pythonJson } from "./python-json.js";

export async function init(invocation: Invocation) {
  const { backend, location } = await invocation.call("init", {});
  const details = {
    file: `\n  Data file: ${join(location, STORE_FILES.file)}`,
    sqlite: `\n  Database: ${join(location, STORE_FILES.sqlite)}\n  Journal mode: WAL`,
    postgres: "",
  };
  invocation.print(`Shared memory initialized (${backend} backend): ${location}${details[backend]}`);
}

export async function stats(invocation: Invocation) {
  const found = await invocation.call("stats", {});
  const report = originalStats(found, invocation.flags.path ?? found.location);
  invocation.print(`Shared Memory Statistics (${found.backend} backend):\n${pythonJson(stringifyJson(report))}`);
}

export async function status(invocation: Invocation) {
  const found = await invocation.call("stats", {});
  const lines = [
    `Shared Memory Status (${found.backend} backend):`,
    `Location: ${found.location}`,
    `Total agents: ${found.total_agents}`,
    `Shared keys: ${found.total_shared_keys}`,
    `Total events: ${found.total_events}`,
    ...(found.backend === "file" ? [] : [`DB size: ${found.size_bytes} bytes`]),
    `Last sync: ${originalTime(found.last_change) ?? "never"}`,
  ];
  invocation.print(lines.join("\n  "));
  if (invocation.terminal.stderr.isTTY) invocation.notice(`${invocation.program} --help lists the commands.`);
}

export async function cleanup(invocation: Invocation) {
  invocation.print(`Removed ${(await invocation.call("cleanup", {})).removed} expired entries`);
}

export async function compact(invocation: Invocation) {
  const { backend } = await invocation.call("stats", {});
  if (backend === "file") return fail(invocation, "Error: --compact only supports sqlite backend");
  invocation.print("Running VACUUM to reclaim space...");
  await invocation.call("compact", {});
  return invocation.print("Compact complete.");
}

export async function listSchemas(invocation: Invocation) {
  const names = (await invocation.call("schema.list", {})).schemas.map(({ name }) => `  - ${name}\n`);
  const hint = `Run ${invocation.program} schema show NAME for full field definitions.`;
  invocation.print(`Available typed schemas (use with --schema):\n${names.join("")}\n${hint}`);
}

export async function migrateToSqlite(invocation: Invocation, folder: string) {
  const { terminal, flags, program } = invocation;
  const path = resolvePath(terminal.cwd, folder);
  // Shown as it was typed, unless that does not end in the folder's name.
  const source = basename(folder) === basename(path) ? normalize(folder).replace(/[/\\]$/, "") : path;
  if (!storesIn(path).includes("file")) return fail(invocation, `Error: Source path not found: ${source}`);
  const onSource = new Invocation(terminal, { ...flags, path, url: undefined, backend: "file" });
  const moved = await onSource
    .call("migrate", { to: `${path}_sqlite`, to_backend: "sqlite" })
    .finally(() => onSource.close());
  const lines = [
    `Migration complete: ${moved.keys} keys migrated`,
    `Source (file):  ${join(source, STORE_FILES.file)}`,
    `Destination:     ${join(`${source}_sqlite`, STORE_FILES.sqlite)}`,
    `Use: ${program} --path ${shellWord(`${source}_sqlite`)} --backend sqlite`,
  ];
  return invocation.print(lines.join("\n  "));
}
