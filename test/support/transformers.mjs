// The optional package of the local model, for the tests and the benchmark. It is kept out of node_modules.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGE = "@huggingface/transformers";
const folder = fileURLToPath(new URL("../../.cache/local-model", import.meta.url));

/** As XDG_CACHE_HOME, it keeps the downloaded models from one run to the next. */
export const MODEL_CACHE = join(folder, "cache");

/** Installs it if need be, and lets this process and its children find it. */
export function useTransformers() {
  const modules = join(folder, "node_modules");
  if (!existsSync(join(modules, ".package-lock.json"))) {
    const flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"];
    execFileSync("npm", ["install", ...flags, `${PACKAGE}@4`], { stdio: "inherit" });
  }
  process.env.NODE_PATH = modules;
  Module._initPaths();
}
