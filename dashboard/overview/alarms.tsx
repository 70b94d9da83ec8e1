import { TriangleAlert } from "lucide-preact";
import type { Board } from "../../src/fleet/board.js";
import { counted } from "../parts/wording.js";

/** Trouble that is no one task's. */
export function Alarms({ alerts, floods }: Pick<Board, "alerts" | "floods">) {
  const ofFloods = floods.map(
    ({ agent, open_tasks }) => `${agent} has ${counted(open_tasks, "assignment")} still open, and may be looping.`,
  );
  return [...alerts, ...ofFloods].map((text) => (
    <div key={text} class="callout tone-amber">
      <TriangleAlert />
      <p>{text}</p>
    </div>
  ));
}
