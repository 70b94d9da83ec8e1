// Follows one run of a host, ends it when its output has said enough, and says what it came to.
import { limits } from "../../../limits.js";
import type { Ending, Result, Run, Usage } from "../program.js";
import { Tail } from "../tail.js";
import { SHARE_SPENT } from "./cost-budget.js";
import type { Host, Observer } from "./host.js";
import type { Trouble } from "./trouble.js";
import { UsageMeter } from "./usage-meter.js";

/** How long a host may take to exit once it has given its result. */
const LINGER_MS = 5000;
/** How long a host may keep trying a model that has stopped answering, so that a blip does not cost it its context. */
const PATIENCE_MS = 120_000;
/** Before the model's first answer there is no context to keep. */
const RETRIES_AT_START = 2;
const DENIALS_NAMED = 5;
const BRIEFLY = 300;

export class RunObserver implements Observer {
  private readonly meter: UsageMeter;
  private readonly denials = new Map<string, readonly string[]>();
  private readonly words = new Tail(limits.workerOutput.stderr);
  private readonly noise = new Tail(limits.workerOutput.stderr);
  private hasAnswered = false;
  private hasGivenUp = false;
  private retries = 0;
  private trouble: Trouble | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: Host,
    private readonly run: Run,
  ) {
    this.meter = new UsageMeter((usage) => {
      void run.spend(usage);
      // A sub-agent's replies may show in nothing else.
      run.alive();
      this.timer?.refresh();
    });
  }

  answered(): void {
    this.hasAnswered = true;
    this.hasGivenUp = false;
    this.trouble = undefined;
    this.retries = 0;
    this.cancelStop();
  }

  said(text: string): void {
    this.saidPart(`${text}\n`);
  }

  saidPart(text: string): void {
    this.words.add(text);
    this.run.log(text);
  }

  /** A line that is no event. */
  printed(line: string): void {
    this.noise.add(`${line}\n`);
    this.run.log(`${line}\n`, "stderr");
  }

  called(tool: string, input: unknown): void {
    this.run.log(`> ${tool} ${JSON.stringify(input ?? {})}\n`);
  }

  used(reply: string, usage: Usage): void {
    this.meter.reply(reply, usage);
  }

  usedInAll(usage: Usage): void {
    this.meter.total(usage);
  }

  denied(what: string, allowing: readonly string[]): void {
    if (this.denials.size < DENIALS_NAMED && what.length <= BRIEFLY) this.denials.set(what, allowing);
    else if (this.denials.size === 0) this.denials.set(`${what.slice(0, BRIEFLY)}...`, allowing.slice(0, 1));
  }

  retrying(trouble: Trouble): void {
    // Stderr may be read after the stdout that followed it.
    if (this.hasGivenUp) return;
    this.note(trouble);
    this.retries++;
    const isHopeless = !this.hasAnswered && this.retries >= RETRIES_AT_START;
    if (isHopeless || (trouble.seconds ?? 0) * 1000 > PATIENCE_MS) this.run.stop();
    else if (this.retries === 1) this.stopAfter(PATIENCE_MS);
  }

  failed(trouble: Trouble): void {
    this.hasGivenUp = true;
    this.note(trouble);
  }

  finished(): void {
    this.stopAfter(LINGER_MS);
  }

  /** Which tools were denied, and what would allow them. */
  get denial(): string | undefined {
    if (this.denials.size === 0) return undefined;
    const flags = new Set([...this.denials.values()].map((words) => JSON.stringify(words).slice(1, -1)));
    const denied = [...this.denials.keys()].join(", ");
    return `${this.host.title} was denied ${denied}. To allow that, add to the worker's args: ${[...flags].join(",")}`;
  }

  /** What the run comes to if the agent has not reported. */
  result({ code, signal, stopped }: Ending, hadTools: boolean): Result {
    this.cancelStop();
    const { title, signIn } = this.host;
    const { trouble, denial } = this;
    if (trouble?.kind === "refused") {
      const advice = `Sign in with "${signIn}", or check its key and its model.`;
      return { is: "unusable", message: `${title} is signed out, or was refused: ${trouble.message}\n${advice}` };
    }
    if (trouble?.kind === "budget") return { is: "unavailable", message: `${title} ${SHARE_SPENT}` };
    if (trouble?.kind === "unavailable") {
      const restSeconds = (trouble.seconds ?? 0) * 1000 > PATIENCE_MS ? trouble.seconds : undefined;
      return {
        is: "unavailable",
        message: `${title} is rate-limited, or its model is down: ${trouble.message}`,
        restSeconds,
      };
    }
    const lines = (...parts: unknown[]) =>
      parts
        .map((part) => `${part ?? ""}`)
        .filter(Boolean)
        .join("\n");
    // No task would fare better: its arguments are wrong, say, or a policy keeps our server out.
    if (!hadTools && !stopped && (this.hasAnswered || code)) {
      const what = this.hasAnswered ? "ran without the fleet's tools" : `exited with code ${code} before it began`;
      return {
        is: "unusable",
        message: lines(`${title} ${what}. Check its args and its settings.`, trouble?.message, this.noise),
      };
    }
    if (denial && !trouble) return { is: "blocked", message: denial };
    const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    const cause = trouble?.message ?? (code === 0 ? "" : this.noise);
    return { is: "error", message: lines(`${title} ${how}, and made no report.`, cause, this.words) };
  }

  private note(trouble: Trouble): void {
    this.trouble = trouble;
    this.run.log(`! ${trouble.message}\n`, "stderr");
  }

  private cancelStop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private stopAfter(ms: number): void {
    this.cancelStop();
    this.timer = setTimeout(() => this.run.stop(), ms).unref();
  }
}
