import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../errors.js";
import { limits } from "../../limits.js";
import type { HeldTask } from "./held-task.js";
import type { Secrets } from "./secrets.js";

const SEND_EVERY_MS = 1000;

/** Sends the end of a run's output to the store as it comes, with no secrets in it. It never holds the run up. */
export class AttemptLog {
  private unsent = "";
  private omitted = 0;
  private isEmpty = true;
  private hasEnded = false;
  /** For each stream, the end of its text while that may be the start of a secret. */
  private readonly withheld = new Map<string, string>();
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;

  constructor(
    private readonly held: Pick<HeldTask, "call" | "names">,
    private readonly secrets: Secrets,
    private readonly notice: (message: string) => void,
  ) {}

  add(text: string, stream = ""): void {
    if (this.hasEnded) return;
    const joined = (this.withheld.get(stream) ?? "") + text;
    const { safe, rest } = this.secrets.hideSoFar(joined.includes("\x1b") ? stripVTControlCharacters(joined) : joined);
    this.withheld.set(stream, rest);
    this.keep(safe);
    this.schedule();
  }

  async end(): Promise<void> {
    if (this.hasEnded) return;
    this.hasEnded = true;
    clearTimeout(this.timer);
    for (const rest of this.withheld.values()) this.keep(this.secrets.hide(rest));
    await this.sending;
    if (!this.isEmpty) await this.send();
  }

  private keep(text: string): void {
    this.isEmpty &&= text === "";
    this.unsent += text;
    const excess = this.unsent.length - limits.taskLog.characters;
    if (excess <= 0) return;
    this.omitted += excess;
    this.unsent = this.unsent.slice(excess);
  }

  private schedule(): void {
    if (this.timer || this.hasEnded || this.unsent === "") return;
    this.timer = setTimeout(() => {
      this.sending = this.send().then(() => {
        this.timer = undefined;
        this.schedule();
      });
    }, SEND_EVERY_MS);
  }

  private async send(): Promise<void> {
    const output = { ...this.held.names, text: this.unsent.toWellFormed(), omitted: this.omitted, end: this.hasEnded };
    [this.unsent, this.omitted] = ["", 0];
    await this.held.call("task.capture", output).catch((error) => {
      this.hasEnded = true;
      this.notice(`The rest of this attempt's log is not kept. ${messageOf(error)}`);
    });
  }
}
