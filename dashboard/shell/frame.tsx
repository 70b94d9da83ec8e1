import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { dialog } from "../actions/dialog.js";
import { Pauses } from "../actions/fleet-forms.js";
import { Toasts } from "../actions/toast.js";
import { useCell } from "../api/cell.js";
import { followFeed } from "../api/feed.js";
import { call } from "../api/request.js";
import type { Identity } from "../api/session.js";
import { useLoad } from "../api/use-query.js";
import { loadDesk } from "../mail/desk.js";
import { Outage } from "../parts/outage.js";
import { setClock } from "../parts/time.js";
import { keepFocus } from "./focus.js";
import { Navigation } from "./navigation.js";
import { keepPlaces } from "./places.js";
import { route } from "./route.js";
import { listenForShortcuts } from "./shortcuts.js";
import { TopBar } from "./top-bar.js";
import { View } from "./view.js";

async function loadBoard(signal: AbortSignal) {
  const board = await call("board", { limit: 50 }, signal);
  setClock(board.now);
  return board;
}

export function Frame({ identity }: { identity: Identity }) {
  const { view, params } = useCell(route);
  // Its alerts are notices.
  const board = useLoad("board", loadBoard, ["task", "agents", "pauses", "message"]);
  // A notice leaves the inbox when its task moves on.
  const desk = useLoad("desk", loadDesk, ["message", "task"]);
  const main = useRef<HTMLElement>(null);
  useEffect(followFeed, []);
  useEffect(listenForShortcuts, []);
  useLayoutEffect(() => keepPlaces(main.current as HTMLElement), []);
  useLayoutEffect(() => keepFocus(main.current as HTMLElement), []);

  return (
    <div class="frame">
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Navigation view={view} board={board.data} desk={desk.data} />
      <TopBar identity={identity} />
      <main ref={main} tabIndex={-1}>
        <Outage>, so this may be out of date</Outage>
        <Pauses targets={board.data?.paused} />
        <View {...{ view, params, board, desk }} />
      </main>
      {useCell(dialog)}
      <Toasts />
    </div>
  );
}
