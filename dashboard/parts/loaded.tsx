import { SearchX, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useCell } from "../api/cell.js";
import { announce, connection } from "../api/feed.js";
import type { Query } from "../api/use-query.js";
import { Button } from "./button.js";
import { Empty } from "./empty.js";

export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ComponentChildren }) {
  const { data, error } = query;
  // While disconnected, the page already says that everything may be out of date.
  const isLive = useCell(connection) === "live";
  if (data !== undefined) {
    return (
      <>
        {error && isLive && <p class="callout tone-amber">This may be out of date. {error.message}</p>}
        {children(data)}
      </>
    );
  }
  if (!error) {
    return (
      <p class="loading" aria-busy="true">
        Loading…
      </p>
    );
  }
  if (error.code === "not_found") {
    return (
      <Empty icon={SearchX} title="Not found">
        {error.message}
      </Empty>
    );
  }
  const again = error.code === "unavailable" && <Button onClick={() => announce()}>Try again</Button>;
  return (
    <Empty icon={TriangleAlert} title="This could not be loaded" action={again}>
      {error.message}
    </Empty>
  );
}
