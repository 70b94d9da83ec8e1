import { useQuery } from "../api/use-query.js";
import { JsonText } from "../parts/json-text.js";
import { Loaded } from "../parts/loaded.js";
import { Badge } from "../parts/marks.js";
import { Page, Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { TypedRecord } from "../records/typed-record.js";
import { href, numberIn, type Params } from "../shell/route.js";
import { Comparison } from "./comparison.js";
import { History } from "./history.js";

export function KeyPage({ name, params }: { name: string; params: Params }) {
  const revision = numberIn(params.revision);
  const value = useQuery("read", { key: name, revision, raw: true }, ["key"]);
  const entry = value.data;
  const summary = entry && (
    <>
      {entry.schema && (
        <a href={href("schemas", { name: entry.schema, version: String(entry.version) })}>{entry.schema}</a>
      )}
      <span>
        Revision {entry.revision}, written <Ago time={entry.timestamp} /> by {entry.agent_id}
      </span>
      {entry.expires_at && (
        <Badge tone="amber">
          Expiry <Ago time={entry.expires_at} />
        </Badge>
      )}
    </>
  );
  const latest = revision !== undefined && (
    <a class="button" href={href("key", { key: name })}>
      Follow the latest
    </a>
  );
  return (
    <Page title={name} back={{ views: ["memory"], label: "Memory" }} summary={summary} actions={latest}>
      <div class="columns">
        <div class="stack">
          {entry && <TypedRecord entry={entry} />}
          {entry && <Comparison entry={entry} base={numberIn(params.base)} />}
          <Panel title="Value">
            <Loaded query={value}>{({ value_json = "" }) => <JsonText text={value_json} />}</Loaded>
          </Panel>
        </div>
        <History name={name} shown={entry?.revision} cursor={params.cursor} />
      </div>
    </Page>
  );
}
