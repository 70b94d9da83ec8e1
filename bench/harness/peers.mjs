import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const bench = new URL("../", import.meta.url);

/** Runs a command on first use, and again when the peers' lock file has changed. */
function once(name, command, message) {
  const [lock, stamp] = [
    readFileSync(new URL("package-lock.json", bench), "utf8"),
    new URL(`node_modules/.${name}`, bench),
  ];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) return;
  console.log(message);
  execSync(command, { cwd: bench, stdio: "inherit" });
  writeFileSync(stamp, lock);
}

export function installPeers({ compiled = true } = {}) {
  // One version of graphile-worker asks for a newer Node than this project does.
  once("installed", "npm ci --ignore-scripts --engine-strict=false", "Installing the peers.");
  if (!compiled) return;
  once(
    "compiled",
    "npm rebuild better-sqlite3",
    "Compiling better-sqlite3, if there is no build to fetch, takes a few minutes.",
  );
}
