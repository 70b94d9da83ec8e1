import { Unplug } from "lucide-preact";
import { useCell } from "../api/cell.js";
import { connection } from "../api/feed.js";

export function Outage({ children }: { children?: string }) {
  if (useCell(connection) !== "disconnected") return null;
  return (
    <p class="callout tone-amber" role="alert">
      <Unplug />
      Disconnected from the server{children}. Reconnecting…
    </p>
  );
}
