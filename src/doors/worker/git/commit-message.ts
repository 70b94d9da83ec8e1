import { replaceInvisible } from "../../../text/invisible.js";

const oneLine = (text: string, most: number) =>
  replaceInvisible(text.slice(0, most), () => " ")
    .toWellFormed()
    .trim();

/** A task's text is kept to one line in each place, so it cannot add a trailer of its own. */
export function commitMessage(subject: string, trailers: Record<string, string | number>): string {
  const lines = Object.entries(trailers).map(([name, value]) => `${name}: ${oneLine(`${value}`, 1024)}\n`);
  return `${oneLine(subject, 200) || "Work on a task"}\n\n${lines.join("")}`;
}
