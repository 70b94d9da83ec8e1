// Saves a store of each format that this build writes, for every later version to open. Run it, after a build,
// when a format's version has risen. A format that has a fixture keeps it.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { openMemory } from "../dist/library/index.js";
import { fillStore } from "../test/formats/fill-store.mjs";
import { viewStore } from "../test/formats/view-store.mjs";
import { startCluster, withSchema } from "../test/support/postgres-cluster.mjs";

process.env.TZ = "UTC";
const fixtures = resolve(import.meta.dirname, "../test/fixtures");
const destination = process.argv[2] ?? join(fixtures, "formats");
const scratch = mkdtempSync(join(tmpdir(), "memory-sync-formats-"));
let offset = 0;
const open = (where) => openMemory({ ...where, clockOffset: () => offset, onNotice() {} });

async function using(where, use) {
  const memory = await open(where);
  return use(memory).finally(memory.close);
}

/** Each store starts as one of memory_sync.py, whose events and times no call can make. */
function scriptStore(backend) {
  const path = mkdtempSync(join(scratch, backend));
  cpSync(join(fixtures, `original/${backend}-store/shared_memory`), path, { recursive: true });
  return { path, backend };
}

async function fill(where) {
  const { token } = await using(where, async (memory) => {
    await fillStore(memory, (seconds) => (offset += seconds * 1000));
    return memory.token.create({ agent_id: "builder-2" });
  });
  // The first look writes the notices that are due, so that they are saved too.
  await using(where, viewStore);
  return { now: new Date(Date.now() + offset).toISOString(), token, view: await using(where, viewStore) };
}

function save(format, name, bytes, { view, ...facts }) {
  const folder = join(destination, format);
  if (existsSync(folder)) return console.log(`${format} has a fixture, which is never replaced.`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), bytes);
  const calls = Object.entries(view).map(([call, result]) => `${JSON.stringify(call)}:${JSON.stringify(result)}`);
  writeFileSync(
    join(folder, "expected.json"),
    `${JSON.stringify(facts).slice(0, -1)},"view":{\n${calls.join(",\n")}\n}}\n`,
  );
  console.log(`Saved ${format}.`);
}

async function saveFileAndExport() {
  const store = scriptStore("file");
  const expected = await fill(store);
  const text = readFileSync(join(store.path, "shared_data.json"), "utf8");
  save(`file-${JSON.parse(text).memory_sync.format}`, "shared_data.json", text, expected);
  const file = join(scratch, "export.jsonl");
  await using(store, (memory) => memory.export({ file }));
  const lines = readFileSync(file, "utf8");
  save(`export-${JSON.parse(lines.split("\n")[0]).version}`, "export.jsonl", lines, expected);
}

async function saveSqlite() {
  const store = scriptStore("sqlite");
  const expected = await fill(store);
  const bytes = readFileSync(join(store.path, "shared_memory.sqlite"));
  const USER_VERSION_AT = 60;
  save(`sqlite-${bytes.readUInt32BE(USER_VERSION_AT)}`, "shared_memory.sqlite", bytes, expected);
}

async function savePostgres() {
  const cluster = await startCluster();
  try {
    const url = withSchema(cluster.url, "format_fixture");
    await using(scriptStore("file"), (memory) => memory.migrate({ to: url }));
    const expected = await fill({ url });
    const programs = dirname(realpathSync(join(cluster.programs, "postgres")));
    const run = (program, ...flags) => execFileSync(join(programs, program), [...flags, cluster.url]).toString();
    const format = run("psql", "-XAtc", "SELECT format FROM format_fixture.store_head").trim();
    const dump = run(
      "pg_dump",
      "--schema=format_fixture",
      "--inserts",
      "--no-owner",
      "--no-privileges",
      "--no-toast-compression",
    );
    // Without what only psql, or only a newer server, would take.
    const plain = dump.replace(/^(--( .*)?|\\(un)?restrict .*|SET transaction_timeout .*)\n+/gm, "");
    save(`postgres-${format}`, "dump.sql", plain, expected);
  } finally {
    await cluster.stop();
  }
}

try {
  process.env.XDG_CACHE_HOME = scratch;
  await saveFileAndExport();
  await saveSqlite();
  await savePostgres();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
