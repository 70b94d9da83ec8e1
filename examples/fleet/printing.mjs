import { styleText } from "node:util";

const hasColours = process.stdout.isTTY && process.stdout.hasColors();
export const paint = (style, text) => (hasColours ? styleText(style, text) : text);

export const heading = (text) => console.log(`\n${paint("bold", text)}`);
export const say = (text) => console.log(text.replace(/^/gm, "  "));

const colours = { completed: "green", conflict: "yellow", blocked: "yellow", reopened: "red", failed: "red" };

function detailOf({ message = "", finding, output, audit }) {
  if (finding) return finding.summary;
  if (output) return output.files.map(({ path, lines }) => `${path}, ${lines} lines`).join("; ");
  if (audit) return `${audit.verdict}: ${audit.findings[0]?.description ?? `score ${audit.overall_score}`}`;
  return message.split("\n").at(-1);
}

/** Prints tasks' timelines, as `task.show` gives them. */
export function printTimelines(shown) {
  const start = Date.parse(shown[0].timeline[0].timestamp);
  for (const { task, timeline } of shown) {
    say(`${paint("cyan", task.task_id)}: ${task.title}`);
    for (const entry of timeline) {
      const time = `${((Date.parse(entry.timestamp) - start) / 1000).toFixed(2)}s`.padStart(8);
      const what = entry.event.replace("_", " ").padEnd(15);
      const colour = entry.audit?.verdict === "fail" ? "red" : colours[entry.event];
      const line = `${paint("dim", time)}  ${entry.agent.padEnd(12)} ${colour ? paint(colour, what) : what}`;
      say(`${line} ${detailOf(entry)}`.trimEnd());
    }
  }
}
