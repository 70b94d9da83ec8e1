import type { Board } from "../../src/fleet/board.js";
import type { Desk } from "../mail/desk.js";
import { atLeast } from "../parts/wording.js";
import { href } from "./route.js";
import { sections } from "./sections.js";

export function Navigation({ view, board, desk }: { view: string; board: Board | undefined; desk: Desk | undefined }) {
  return (
    <nav class="navigation" aria-label="Sections">
      <span class="brand">
        <img src="assets/icon.svg" alt="" width="22" height="22" />
        memory-sync
      </span>
      {sections.map(({ label, icon: Icon, views }) => (
        <a key={label} href={href(views[0])} aria-current={views.some((each) => each === view) ? "page" : undefined}>
          <Icon />
          {label}
          {views[0] === "" && <Tally count={board?.attention.length} more={board?.more} meaning="need attention" />}
          {views[0] === "mail" && <Tally count={desk?.letters.length} more={desk?.more} meaning="in your inbox" />}
        </a>
      ))}
    </nav>
  );
}

function Tally({ count, more, meaning }: { count: number | undefined; more: boolean | undefined; meaning: string }) {
  if (!count) return null;
  return (
    <span class="tally">
      {atLeast(count, more)}
      <span class="unseen"> {meaning}</span>
    </span>
  );
}
