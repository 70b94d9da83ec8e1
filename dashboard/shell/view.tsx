import { Compass } from "lucide-preact";
import type { Board } from "../../src/fleet/board.js";
import type { Query } from "../api/use-query.js";
import { Findings } from "../findings/findings.js";
import type { Desk } from "../mail/desk.js";
import { Mail } from "../mail/mail.js";
import { KeyPage } from "../memory/key-page.js";
import { Keys } from "../memory/keys.js";
import { SearchResults } from "../memory/search-results.js";
import { Overview } from "../overview/overview.js";
import { Empty } from "../parts/empty.js";
import { Page } from "../parts/page.js";
import { Schemas } from "../schemas/schemas.js";
import { GraphPage } from "../tasks/graph-page.js";
import { TaskBoard } from "../tasks/task-board.js";
import { TaskList } from "../tasks/task-list.js";
import { TaskPage } from "../tasks/task-page.js";
import type { Route } from "./route.js";

type Props = Pick<Route, "view" | "params"> & { board: Query<Board>; desk: Query<Desk> };

export function View({ view, params, board, desk }: Props) {
  switch (view) {
    case "":
      return <Overview board={board} params={params} />;
    case "tasks":
      return <TaskBoard board={board.data} params={params} />;
    case "list":
      return <TaskList board={board.data} params={params} />;
    case "graph":
      return <GraphPage around={params.id} attention={params.attention} />;
    case "task":
      return <TaskPage key={params.id} id={params.id ?? ""} desk={desk.data} />;
    case "memory":
      return <Keys board={board.data} params={params} />;
    case "key":
      return <KeyPage key={params.key} name={params.key ?? ""} params={params} />;
    case "search":
      return <SearchResults params={params} />;
    case "mail":
      return <Mail desk={desk} params={params} />;
    case "findings":
      return <Findings params={params} />;
    case "schemas":
      return <Schemas name={params.name} version={params.version} />;
    default:
      return (
        <Page title="Not found">
          <Empty icon={Compass} title="There is no such view">
            Check the link, or start from <a href="#/">the overview</a>.
          </Empty>
        </Page>
      );
  }
}
