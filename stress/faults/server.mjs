import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const command = fileURLToPath(new URL("../../dist/cli/memory-sync.cjs", import.meta.url));
const copying = new URL("copying.mjs", import.meta.url).href;

/** A real `memory-sync serve` on the round's store, which comes back on the same port after a kill. */
export class Server {
  url;
  #child;
  #ended;

  constructor(store, folder) {
    this.config = join(folder, "config.json");
    writeFileSync(this.config, JSON.stringify({ sharedMemory: store }));
    this.copy = store.path ? JSON.stringify([store.path, join(folder, "copy-server")]) : "";
  }

  /** During an outage it may take several tries. */
  async start() {
    for (let tries = 1; ; tries++) {
      const port = this.url ? new URL(this.url).port : "0";
      const line = ["--import", copying, command, "serve", "--config", this.config, "--port", port, "--json"];
      const env = { ...process.env, STRESS_COPY: this.copy };
      this.#child = spawn(process.execPath, line, { env, stdio: ["ignore", "pipe", "pipe"] });
      let stderr = "";
      this.#child.stderr.on("data", (text) => (stderr += text));
      this.#ended = once(this.#child, "close");
      const [said] = await Promise.race([once(createInterface({ input: this.#child.stdout }), "line"), this.#ended]);
      const url = typeof said === "string" && JSON.parse(said).url;
      this.url ||= url;
      if (url) return;
      await this.#ended;
      if (tries === 20) throw new Error(`The server did not start: ${said} ${stderr}`);
    }
  }

  stop(signal = "SIGKILL") {
    this.#child?.kill(signal);
    return this.#ended;
  }
}
