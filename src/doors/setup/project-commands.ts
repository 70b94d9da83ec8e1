// How a project installs its dependencies and runs its tests, where its files say so plainly.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { LandSettings } from "../../config/fleet-settings.js";
import { parseUserJson } from "../../json/parse.js";
import { isObject } from "../../json/value.js";
import { editableFile } from "../../text/editable-file.js";

type Commands = Pick<LandSettings, "prepare" | "check">;

const installers = [
  ["pnpm-lock.yaml", ["pnpm", "install", "--frozen-lockfile"]],
  ["yarn.lock", ["yarn", "install", "--frozen-lockfile"]],
  ["bun.lock", ["bun", "install", "--frozen-lockfile"]],
  ["package-lock.json", ["npm", "ci"]],
] as const;

export function projectCommands(folder: string): Commands {
  const has = (name: string) => existsSync(join(folder, name));
  const read = (name: string) => editableFile(join(folder, name)).text ?? "";
  const node = has("package.json") ? nodeCommands(read("package.json"), has) : {};
  if (node.check) return node;
  if (has("Cargo.toml")) return { check: ["cargo", "test"] };
  if (has("go.mod")) return { check: ["go", "test", "./..."] };
  if (has("pytest.ini") || has("conftest.py") || read("pyproject.toml").includes("pytest")) {
    return { check: has("uv.lock") ? ["uv", "run", "pytest"] : ["python3", "-m", "pytest"] };
  }
  return /^test\s*:/m.test(read("Makefile")) ? { ...node, check: ["make", "test"] } : node;
}

function nodeCommands(text: string, has: (name: string) => boolean): Commands {
  const manifest = parseUserJson(text, "package.json");
  if (!isObject(manifest)) return {};
  const unlocked =
    manifest.dependencies || manifest.devDependencies ? (["npm", "install", "--no-package-lock"] as const) : undefined;
  const prepare = installers.find(([lock]) => has(lock))?.[1] ?? unlocked;
  const script = isObject(manifest.scripts) ? manifest.scripts.test : undefined;
  // What npm init writes always fails.
  const hasTests = typeof script === "string" && !script.includes("no test specified");
  const [manager = "npm"] = prepare ?? [];
  const check = manager === "bun" ? (["bun", "run", "test"] as const) : ([manager, "test"] as const);
  return { ...(prepare && { prepare }), ...(hasTests && { check }) };
}
