import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** Longer than any wait that the product allows itself. */
export const STUCK_MS = 150_000;

/** The actors' processes, and what they have said of their progress. */
export class Actors {
  running = new Set();
  /** Whatever no fault accounts for: an actor that died by itself, or wrote to stderr. */
  mishaps = [];
  #news = new EventEmitter();
  #started = 0;
  #timesSaid = new Map();

  constructor(settings, program = "actor.mjs") {
    this.settings = settings;
    this.program = fileURLToPath(new URL(program, import.meta.url));
  }

  timesSaid(word) {
    return this.#timesSaid.get(word) ?? 0;
  }

  /** `store` is how this one reaches the store. */
  start(store) {
    const name = `p${this.#started++}`;
    const env = { ...process.env, STRESS_ACTOR: JSON.stringify({ ...this.settings, store, name }) };
    const child = spawn(process.execPath, [this.program], { env });
    const actor = { child, said: new Set(), isPaused: false };
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += text));
    createInterface({ input: child.stdout }).on("line", (word) => {
      actor.said.add(word);
      this.#timesSaid.set(word, this.timesSaid(word) + 1);
      this.#news.emit("news");
    });
    actor.ended = once(child, "close").then(([code, signal]) => {
      if (this.running.delete(actor) && code !== 0) stderr += `It ended with ${signal ?? code}.`;
      if (stderr) this.mishaps.push(`${name}: ${stderr.slice(0, 2000)}`);
      this.#news.emit("news");
    });
    this.running.add(actor);
    return actor;
  }

  those(word) {
    return [...this.running].filter(({ said, isPaused }) => said.has(word) && !isPaused);
  }

  async until(what, isSo) {
    const signal = AbortSignal.timeout(STUCK_MS);
    while (!isSo()) {
      if (this.mishaps.length > 0) throw new Error(`An actor failed. ${this.mishaps[0]}`);
      await once(this.#news, "news", { signal }).catch(() => Promise.reject(new Error(`Stuck waiting for ${what}.`)));
    }
  }

  kill(actor) {
    this.running.delete(actor);
    actor.child.kill("SIGKILL");
    return actor.ended;
  }

  async pause(actor, ms) {
    actor.isPaused = true;
    actor.child.kill("SIGSTOP");
    await sleep(ms);
    actor.child.kill("SIGCONT");
    actor.isPaused = false;
    this.#news.emit("news");
  }

  killAll() {
    return Promise.all([...this.running].map((actor) => this.kill(actor)));
  }
}
