// Installs the hosts that the tests run, once for these versions. They are no dependencies of the package.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const dependencies = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "opencode-ai": "1.19.5",
};

const folder = resolve(".cache/hosts");
const manifest = JSON.stringify({ private: true, dependencies });
// Written last, so that an install that was cut short is done again.
const receipt = join(folder, "installed.json");

if (!existsSync(receipt) || readFileSync(receipt, "utf8") !== manifest) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), manifest);
  // Two of them put their executable in place with an install script.
  const flags = ["--no-audit", "--no-fund", "--ignore-scripts=false"];
  execFileSync("npm", ["install", "--prefix", folder, ...flags], { cwd: folder, stdio: "inherit" });
  writeFileSync(receipt, manifest);
}
