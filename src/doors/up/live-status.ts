// On a terminal: a few lines at the bottom that say how the fleet stands, under the events that scroll past.
import type { Board } from "../../fleet/board.js";
import type { Connection } from "../../operations/connection.js";
import { totals } from "../cli/render/board.js";
import { describePauses } from "../cli/render/controls.js";
import { Layout, lines, paragraphs, type Row, styled } from "../cli/render/layout.js";
import { relative } from "../cli/render/wording.js";
import type { Terminal } from "../cli/terminal.js";
import { pause } from "../worker/store-link.js";
import type { AgentEvent } from "./agent-event.js";

const REFRESH_MS = 1000;
/** With these, it fits a terminal of 24 lines. */
const MOST_AGENTS = 8;
const MOST_PROBLEMS = 4;
/** The causes of the operator's mail that the board shows as well. */
const ON_THE_BOARD = ["question", "failure", "lapse", "overdue", "stuck"];
/** A line that wrapped would put the cursor out of step, so wrapping is off while the status is drawn. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

export class LiveStatus {
  private readonly latest = new Map<string, { event: AgentEvent; time: number }>();
  private board: Board | undefined;
  private problems: Row[] = [];
  private footer = "";
  private shown = "";

  constructor(private readonly terminal: Terminal) {}

  /** Keeps it current until the signal aborts, and then takes it away. */
  async show(connection: Connection, footer: string, signal: AbortSignal): Promise<void> {
    this.footer = footer;
    for (let seen = -1; !signal.aborted; await pause(REFRESH_MS, signal)) {
      try {
        const { cursor } = await connection.call("changes", { from_now: true, limit: 1 });
        if (cursor !== seen) await this.read(connection);
        seen = cursor;
      } catch {
        // The workers say when the store is away.
      }
      if (!signal.aborted) this.draw(this.text());
    }
    this.board = undefined;
    this.draw("");
  }

  note(event: AgentEvent): void {
    this.latest.set(event.agent, { event, time: Date.now() });
  }

  /** Whatever `print` writes goes above the status. */
  above(print: () => void): void {
    this.draw("");
    print();
    this.draw(this.text());
  }

  private async read(connection: Connection): Promise<void> {
    this.board = await connection.call("board", { limit: MOST_PROBLEMS });
    const { messages } = await connection.call("mail.inbox", {});
    // A notice with no cause is news, such as a completion.
    const mail = messages.filter(({ notice, cause }) => !notice || (cause && !ON_THE_BOARD.includes(cause)));
    this.problems = [
      ...this.board.attention.map(({ problem, task_id, why }) => [styled("yellow", problem), `${task_id}  ${why}`]),
      ...mail.map(({ subject }) => [styled("yellow", "mail"), subject]),
    ].slice(0, MOST_PROBLEMS);
  }

  private draw(text: string): void {
    if (text === this.shown) return;
    const erase = this.shown && `\r\x1b[${this.shown.split("\n").length}A\x1b[J`;
    this.shown = text;
    this.terminal.stdout.write(erase + (text && `${NO_WRAP}${text}\n${WRAP}`));
  }

  private text(): string {
    const { board } = this;
    if (!board) return "";
    const layout = new Layout(this.terminal);
    const rows = [...this.latest.values()].flatMap(({ event, time }) => rowOf(event, time));
    const busy = lines(
      layout.table(rows.slice(0, MOST_AGENTS), { fit: true }),
      rows.length > MOST_AGENTS && `and ${rows.length - MOST_AGENTS} more`,
    );
    const paused = board.paused.length > 0 && layout.line(styled("yellow", describePauses(board.paused)));
    const attention = layout.section("Needs attention", layout.table(this.problems, { fit: true }));
    return `\n${paragraphs(lines(totals(layout, board), paused), busy, attention, this.footer)}`;
  }
}

function rowOf(event: AgentEvent, time: number): Row[] {
  const at = (ms: number) => relative(new Date(ms).toISOString());
  if (event.event === "claimed") return [[event.agent, styled("cyan", event.task_id), at(time), event.title]];
  if ("seconds" in event && Date.now() < time + event.seconds * 1000) {
    return [[event.agent, styled("yellow", event.event), `back ${at(time + event.seconds * 1000)}`, event.message]];
  }
  const isPaused = event.event === "landing" && event.outcome === "obstacle";
  return isPaused ? [[event.agent, styled("red", "paused"), at(time), event.message]] : [];
}
