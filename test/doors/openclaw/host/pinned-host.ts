import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";

const { openclaw } = JSON.parse(readFileSync("openclaw/package.json", "utf8"));

/** The first Node that OpenClaw's `engines` accepts. */
export function findNode() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "node"));
  const candidates = process.env.NODE24
    ? [process.env.NODE24]
    : [process.execPath, ".cache/node24/bin/node", ...onPath];
  const node = candidates.find((candidate) => {
    const [major, minor] = (spawnSync(candidate, ["-p", "process.versions.node"]).stdout ?? "").toString().split(".");
    return (major === "24" && minor >= 16) || (major === "26" && minor >= 1) || major > 26;
  });
  if (node) return resolve(node);
  throw new Error(
    "OpenClaw needs Node 24.16 or a later 24, or 26.1 or later. Set NODE24 to such a binary, or run: micromamba create -y -p .cache/node24 -c conda-forge nodejs=24",
  );
}

/** Installs the version that the plugin is built against, once, and gives its entry script. */
export function installHost(node) {
  const version = openclaw.build.openclawVersion;
  const folder = resolve(".cache", `openclaw-${version}`);
  // npm writes this file last, so an install that was cut short is done again.
  if (!existsSync(join(folder, "node_modules/.package-lock.json"))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), '{ "private": true }\n');
    const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
    const install = ["install", "--prefix", folder, "--no-audit", "--no-fund", "--save-exact", `openclaw@${version}`];
    execFileSync("npm", install, { cwd: folder, env, stdio: "inherit" });
  }
  return join(folder, "node_modules/openclaw/openclaw.mjs");
}
