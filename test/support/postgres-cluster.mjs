// A throwaway PostgreSQL cluster on loopback, for tests, benchmarks and stress runs.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const DEBIAN = "/usr/lib/postgresql";

/** The folder of the installed server's programs, or undefined when there is none. */
export function postgresPrograms() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...versions.map((name) => join(DEBIAN, name, "bin"))];
  return folders.find((folder) => ["initdb", "postgres"].every((program) => existsSync(join(folder, program))));
}

/** Spawn options for servers that refuse to run as root. */
export const unprivileged = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : {};

function idOfNobody(flag) {
  return Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
}

/** A new temporary folder that such a server may write. */
export function serverFolder() {
  const folder = mkdtempSync(join(tmpdir(), "memory-sync-postgres-"));
  if (unprivileged.uid) chownSync(folder, unprivileged.uid, unprivileged.gid);
  return folder;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a server and waits for `ready` in its log. Resolves to the function that ends it with a signal. */
export async function startServer(program, args, cwd, ready) {
  const server = spawn(program, args, { ...unprivileged, cwd, stdio: ["ignore", "ignore", "pipe"] });
  const abandon = () => server.kill("SIGQUIT");
  process.once("exit", abandon);
  const ended = once(server, "close").finally(() => process.off("exit", abandon));
  let log = "";
  await new Promise((resolve, reject) => {
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
      if (ready.test(log)) resolve();
    });
    ended.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async (signal) => {
    server.kill(signal);
    await ended;
  };
}

/**
 * Resolves to `{ url, port, folder, programs, crash, start, restart, stop }`. `crash()` is an immediate-mode
 * shutdown, `restart()` is that and `start()`, and `stop()` also deletes the data. `settings` are the server's own.
 */
export async function startCluster(settings = {}, programs = postgresPrograms()) {
  if (!programs) throw new Error("PostgreSQL is not installed. On Debian: apt-get install postgresql");
  const folder = serverFolder();
  const data = join(folder, "data");
  const password = crypto.randomUUID();
  writeFileSync(join(folder, "password"), password);
  const creation = ["-D", data, "-U", "postgres", "--pwfile=password", "-A", "password", "-E", "UTF8", "--locale=C"];
  execFileSync(join(programs, "initdb"), [...creation, "--no-sync"], { ...unprivileged, cwd: folder, stdio: "pipe" });

  const port = await freePort();
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", max_connections: 300, ...settings };
  const args = ["-D", data, ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])];
  let end;
  const cluster = {
    url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`,
    port,
    folder,
    programs,
    async start() {
      end = await startServer(join(programs, "postgres"), args, folder, /ready to accept connections/);
    },
    crash: () => end("SIGQUIT"),
    async restart() {
      await cluster.crash();
      await cluster.start();
    },
    async stop() {
      await cluster.crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await cluster.start();
  return cluster;
}

/** The URL of a store in the named schema of that database. */
export function withSchema(url, schema) {
  const named = new URL(url);
  named.searchParams.set("schema", schema);
  return named.href;
}
