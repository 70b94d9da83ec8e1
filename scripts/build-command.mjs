import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { optionalPartsOfPg, shared } from "./bundling.mjs";

const executable = resolve("dist/cli/memory-sync.cjs");

// Each file costs time to find and open, and each byte time to parse, so code is grouped by which commands need it.
// A group also takes what its modules import, unless an earlier group has it.
const within = (paths) => (id) => new RegExp(`/src/(${paths})`).test(id.replaceAll("\\", "/"));
const groups = [
  { name: "core", test: within("doors/cli/(main|commands/(read|write))|operations/keys|storage/fill-page") },
  { name: "records", test: within("fleet/apply-records") },
  { name: "fleet", test: within("operations/(tasks|task-|mail|brief)") },
  { name: "local-storage", test: within("storage/(local/(?!turn)|original/|sqlite/connection)") },
].map((group, at) => ({ ...group, priority: 10 - at }));

// On Node 20, pg finds out whether it runs on Cloudflare by loading all of `fetch`, which takes longer than a command.
const pgOnNode = {
  name: "pg-on-node",
  transform: {
    filter: { id: /node_modules[\\/]pg[\\/]lib[\\/]stream\.js$/ },
    handler: (code) => `const navigator = { userAgent: "Node.js" };\n${code}`,
  },
};

// jsonc-parser's entry imports its editor too. With a copy of its own for edits, the rest can leave that out.
const editorApart = {
  name: "editor-apart",
  async resolveId(id, importer = "") {
    if (!importer.endsWith("?editor") && !(id === "jsonc-parser" && within("json/edit")(importer))) return null;
    return `${(await this.resolve(id, importer.replace("?editor", ""))).id}?editor`;
  },
  load: { filter: { id: /\?editor$/ }, handler: (id) => readFileSync(id.replace("?editor", ""), "utf8") },
};

export async function buildCommand() {
  // CommonJS, because Node starts it sooner than a module.
  const bundle = await build({
    ...shared,
    external: [...shared.external.filter((name) => !name.test("pg")), ...optionalPartsOfPg],
    plugins: [pgOnNode, editorApart],
    treeshake: { moduleSideEffects: [{ test: /jsonc-parser/, sideEffects: false }] },
    input: "src/doors/cli/main.ts",
    output: {
      dir: "dist/cli",
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
      minify: true,
      // One other character would make V8 keep a whole chunk's source in two bytes a character.
      charset: "ascii",
      // The launcher compiles a chunk as it is. Wrapping it there would copy its text, and bring on a collection.
      postBanner: "(function (exports, require, module, __filename, __dirname) {",
      postFooter: "})",
      codeSplitting: { groups },
    },
  });
  await build({ ...shared, input: "src/doors/cli/launcher.cts", output: { file: executable, format: "cjs" } });
  chmodSync(executable, 0o755);
  saveBytecode();
  return bundle;
}

const saveOnExit = `
  const { bytecodeFolder, loaded } = require(process.argv[1]);
  process.on("exit", () => {
    fs.mkdirSync(bytecodeFolder, { recursive: true });
    for (const [name, { script }] of loaded) fs.writeFileSync(path.join(bytecodeFolder, name + ".bin"), script.createCachedData());
  });`;

/** V8 compiles a function when it is first called, so each run of a usual command adds to what the one before saved. */
function saveBytecode() {
  const cwd = resolve(".cache/bytecode");
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  const task = {
    task_id: "t",
    assigned_by: "builder",
    assigned_to: "builder",
    priority: "low",
    title: "",
    description: "",
  };
  const record = JSON.stringify(task);
  for (const backend of ["file", "sqlite"]) {
    const lines = [
      ["write", "k", record, "--schema", "task_assignment"],
      ["--write", `builder:k:${record}`, "--schema", "task_assignment"],
      ["read", "k", "--agent", "builder"],
      ["task", "claim", "--agent", "builder"],
      ["task", "update", "t", "completed", "--agent", "builder"],
      ["mail", "inbox", "--agent", "builder"],
    ];
    for (const line of lines) {
      const store = ["--path", backend, "--backend", backend];
      spawnSync(process.execPath, ["-e", saveOnExit, executable, ...line, ...store], { cwd, env: {} });
    }
  }
  // The URL is refused before anything connects, by when the driver has been loaded.
  const refused = ["read", "k", "--url", "postgres://localhost/?schema="];
  spawnSync(process.execPath, ["-e", saveOnExit, executable, ...refused], { cwd, env: {} });
}
