import { Database, ListFilter } from "lucide-preact";
import type { Board } from "../../src/fleet/board.js";
import type { ListedKey } from "../../src/memory/keys/read-keys.js";
import { useQuery } from "../api/use-query.js";
import { Filter, Pager } from "../parts/controls.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { Badge } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { counted } from "../parts/wording.js";
import { keyHref, type Params, refine } from "../shell/route.js";

export function Keys({ board, params }: { board: Board | undefined; params: Params }) {
  const { prefix, type, by, cursor } = params;
  const query = useQuery("keys", { prefix, type, by, cursor, limit: 50 }, ["key"]);
  const stats = useQuery("stats", {}, ["key"]).data;
  const types = useQuery("schema.list", {}, ["schema"]).data?.schemas ?? [];
  const empty =
    prefix || type || by || cursor ? (
      <Empty icon={ListFilter} title="No key matches">
        To look inside values, use the search above.
      </Empty>
    ) : (
      <Empty icon={Database} title="Nothing is stored yet" command={`memory-sync write notes '{"seen": 3}'`}>
        What agents write appears here, with its history.
      </Empty>
    );
  return (
    <Page title="Memory" summary={stats ? `${counted(stats.total_shared_keys, "key")} · ${stats.backend} store` : "…"}>
      <div class="toolbar">
        <input
          type="search"
          aria-label="Key prefix"
          placeholder="Keys that start with…"
          value={prefix ?? ""}
          onInput={(event) => refine({ prefix: event.currentTarget.value })}
        />
        <Filter param="type" label="Type" value={type} options={types.map(({ name }) => name)} />
        <Filter param="by" label="Writer" value={by} options={board?.agents.map(({ id }) => id) ?? []} />
      </div>
      <Loaded query={query}>
        {(page) => (
          <>
            <div class="panel">{page.keys.length > 0 ? <Table keys={page.keys} /> : empty}</div>
            <Pager current={cursor} next={page.cursor} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** An envelope would fill the column with what the next one says already. */
const previewOf = ({ schema, preview }: ListedKey) =>
  schema ? preview.replace(/^\{"type":"[^"]*","version":[^,]*,"data":/, "") : preview;

function Table({ keys }: { keys: ListedKey[] }) {
  return (
    <table class="table">
      <thead>
        <tr>
          <th>Key</th>
          <th class="widest-only">Value</th>
          <th class="medium widest-only">Type</th>
          <th class="short wide-only">Writer</th>
          <th class="tiny right">Written</th>
        </tr>
      </thead>
      <tbody>
        {keys.map((entry) => (
          <tr key={entry.key}>
            <td>
              <a class="title mono" href={keyHref(entry.key)}>
                {entry.key}
              </a>
            </td>
            <td class="widest-only mono muted clipped">{previewOf(entry)}</td>
            <td class="widest-only muted">{entry.schema ? <Badge>{entry.schema}</Badge> : entry.value_type}</td>
            <td class="wide-only">{entry.agent_id}</td>
            <td class="muted right">
              <Ago time={entry.timestamp} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
