import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { shared } from "./bundling.mjs";

const executable = resolve("dist/cli/memory-sync.cjs");

// Each file costs time to find and open, so what every command needs is one, and what the local backends share another.
const groups = [
  { name: "core", tags: ["$initial"], priority: 1 },
  { name: "local-storage", test: /src[\\/]storage[\\/](local|original)[\\/]/ },
];

export async function buildCommand() {
  // CommonJS, because Node starts it sooner than a module.
  const bundle = await build({
    ...shared,
    input: "src/doors/cli/main.ts",
    output: {
      dir: "dist/cli",
      format: "cjs",
      entryFileNames: "[name].cjs",
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
      minify: true,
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
  const record = '{"task_id": "t", "agent_id": "builder", "status": "in_progress", "progress_pct": 1, "message": ""}';
  for (const backend of ["file", "sqlite"]) {
    const lines = [
      ["write", "k", record, "--schema", "status_update"],
      ["--write", `builder:k:${record}`, "--schema", "status_update"],
      ["read", "k", "--agent", "builder"],
    ];
    for (const line of lines) {
      const store = ["--path", backend, "--backend", backend];
      spawnSync(process.execPath, ["-e", saveOnExit, executable, ...line, ...store], { cwd, env: {} });
    }
  }
}
