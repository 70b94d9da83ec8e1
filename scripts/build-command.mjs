import { chmodSync } from "node:fs";
import { build } from "rolldown";
import { shared } from "./bundling.mjs";

// Each file costs time to find and open, so what every command needs is one, and what the local backends share another.
const groups = [
  { name: "core", tags: ["$initial"], priority: 1 },
  { name: "local-storage", test: /src[\\/]storage[\\/](local|original)[\\/]/ },
];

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
