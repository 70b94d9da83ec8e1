import { chmodSync } from "node:fs";
import { build } from "rolldown";
import { shared } from "./bundling.mjs";

// Each file costs time to find and open, and each byte time to parse, so code is grouped by which commands need it.
// A group also takes what its modules import, unless an earlier group has it.
const within = (paths) => (id) => new RegExp(`/src/(${paths})`).test(id.replaceAll("\\", "/"));
const groups = [
  { name: "core", tags: ["$initial"] },
  { name: "keys", test: within("operations/keys|doors/cli/commands/(read|write)") },
  { name: "records", test: within("fleet/apply-records") },
  { name: "fleet", test: within("operations/(tasks|task-|mail|brief)") },
  { name: "local-storage", test: within("storage/(local/(?!turn)|original/|fill-page|sqlite/connection)") },
].map((group, at) => ({ ...group, priority: 10 - at }));

export async function buildCommand() {
  // CommonJS, because Node starts it sooner than a module.
  const bundle = await build({
    ...shared,
    input: { "memory-sync": "src/doors/cli/main.ts" },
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
  chmodSync("dist/cli/memory-sync.cjs", 0o755);
  return bundle;
}
