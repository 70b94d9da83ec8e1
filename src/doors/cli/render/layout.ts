import { styleText } from "node:util";
import measure from "fast-string-truncated-width";
import type { Terminal } from "../terminal.js";
import { safeLine, safeLines } from "./safe-text.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";
export type Cell = string | { text: string; style: Style | undefined };
export type Row = readonly Cell[];

export const styled = (style: Style | undefined, text: string): Cell => ({ text, style });

/** A cell that is wider does not push the other rows' columns along. */
const WIDEST_COLUMN = 72;

function clip(text: string, limit: number): string {
  const { truncated, index } = measure(text, { limit, ellipsis: "…" });
  return truncated ? `${text.slice(0, index).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** Lays text out for one terminal. Every piece of text passes through it made safe, and only its own colours are live. */
export class Layout {
  private readonly colour: boolean;
  private readonly columns: number;

  constructor(terminal?: Terminal) {
    this.colour = Boolean(terminal?.stdout.isTTY) && !terminal?.env.NO_COLOR && terminal?.env.TERM !== "dumb";
    this.columns = terminal?.stdout.columns || 160;
  }

  /** Cells on one line, with nothing between them. */
  line(...cells: Cell[]): string {
    return cells
      .map((cell) => (typeof cell === "string" ? safeLine(cell) : this.paint(cell.style, safeLine(cell.text))))
      .join("");
  }

  /** Aligned columns. With `fit`, the last is cut at the edge of the terminal; the others hold names, and stay whole. */
  table(
    rows: readonly Row[],
    { heading, fit, margin = "" }: { heading?: string[]; fit?: boolean; margin?: string } = {},
  ): string {
    const all = heading ? [heading.map((text) => styled("dim", text)), ...rows] : rows;
    const cells = all.map((row) =>
      row.map((cell, at) => {
        const { text, style } = typeof cell === "string" ? { text: cell, style: undefined } : cell;
        const isLast = at === row.length - 1;
        const safe = safeLine(isLast && fit ? text.slice(0, 4 * this.columns) : text);
        return { text: safe, style, width: isLast ? 0 : measure(safe).width };
      }),
    );
    const widths: number[] = [];
    for (const row of cells) {
      for (const [at, { width }] of row.entries())
        widths[at] = Math.max(widths[at] ?? 0, width > WIDEST_COLUMN ? 0 : width);
    }
    const lines = cells.map((row) => {
      let used = margin.length;
      const parts = row.map(({ text, style, width }, at) => {
        if (at === row.length - 1) return this.paint(style, fit ? clip(text, Math.max(24, this.columns - used)) : text);
        const gap = widths[at] === 0 && width === 0 ? 0 : Math.max(0, (widths[at] as number) - width) + 2;
        used += width + gap;
        return this.paint(style, text) + " ".repeat(gap);
      });
      return (margin + parts.join("")).trimEnd();
    });
    return lines.join("\n");
  }

  /** Labels and their values, leaving out those with none. */
  facts(facts: Record<string, Cell | null | undefined | false>, margin = ""): string {
    return this.table(
      Object.entries(facts).flatMap(([label, value]) => (value ? [[styled("dim", label), value]] : [])),
      { margin },
    );
  }

  /** An agent's own lines, each behind a bar, so that none can pass for the command's. */
  quote(text: string): string {
    if (text === "") return "";
    const bar = this.paint("dim", "  |");
    return safeLines(text)
      .split("\n")
      .map((line) => (line ? `${bar} ${line}` : bar))
      .join("\n");
  }

  /** Nothing, if there is no body. */
  section(title: string, body: string): string {
    return body && `${this.line(styled("bold", title))}\n${body}`;
  }

  private paint(style: Style | undefined, text: string): string {
    return this.colour && style && text ? styleText(style, text, { validateStream: false }) : text;
  }
}

export const table = (rows: readonly Row[]): string => new Layout().table(rows);
export const indent = (text: string): string => text.replace(/^(?=.)/gm, "  ");
export const lines = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join("\n");
export const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");
