import type { Progress } from "../../../memory/calls/call.js";
import type { Output } from "../terminal.js";
import { safeLine } from "./safe-text.js";

const ERASE_LINE = "\r\x1b[K";

/** One line that rewrites itself, on a terminal only: logs and cron mail get none of it. */
export class ProgressLine {
  private shown: { step: string; time: number } | undefined;

  constructor(private readonly output: Output) {}

  show({ step, done, total }: Progress): void {
    if (this.shown?.step === step && Date.now() - this.shown.time < 100) return;
    if (!this.output.isTTY) return;
    this.shown = { step, time: Date.now() };
    const share = total ? ` of ${total} (${Math.min(100, Math.floor((100 * done) / total))}%)` : "";
    this.output.write(`${ERASE_LINE}${safeLine(step)}: ${done}${share}`);
  }

  clear(): void {
    if (this.shown) this.output.write(ERASE_LINE);
    this.shown = undefined;
  }
}
