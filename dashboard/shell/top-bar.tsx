import { Keyboard, LogOut, Moon, Search, Sun } from "lucide-preact";
import { useCell } from "../api/cell.js";
import { connection } from "../api/feed.js";
import { storedToken } from "../api/request.js";
import { type Identity, ownName, signOut } from "../api/session.js";
import { IconButton } from "../parts/icon-button.js";
import { go, href, route } from "./route.js";
import { showShortcuts } from "./shortcuts.js";
import { switchTheme, theme } from "./theme.js";

const statuses = {
  connecting: ["Connecting", "grey"],
  live: ["Live", "green"],
  disconnected: ["Disconnected", "amber"],
} as const;

const accessLabels = { read: "read only", agent: "agent", admin: "admin" };

export function TopBar({ identity }: { identity: Identity }) {
  const [status, tone] = statuses[useCell(connection)];
  const isDark = useCell(theme) === "dark";
  const { q } = useCell(route).params;
  const search = (event: SubmitEvent) => {
    event.preventDefault();
    go(href("search", { q: String(new FormData(event.target as HTMLFormElement).get("q")).trim() }));
  };
  return (
    <header class="top-bar">
      <search>
        <form class="search" onSubmit={search}>
          <Search />
          <input key={q} id="search" name="q" type="search" aria-label="Search" placeholder="Search" defaultValue={q} />
          <kbd class="wide-only">/</kbd>
        </form>
      </search>
      <span class={`connection tone-${tone}`} role="status">
        {status}
      </span>
      {storedToken.get() !== null && (
        <>
          <span class="muted wide-only clipped">
            {ownName()} · {accessLabels[identity.access]}
          </span>
          <IconButton icon={LogOut} label="Sign out" onClick={signOut} />
        </>
      )}
      <span class="wide-only">
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={showShortcuts} />
      </span>
      <IconButton icon={isDark ? Sun : Moon} label={isDark ? "Light theme" : "Dark theme"} onClick={switchTheme} />
    </header>
  );
}
