import { GitCompareArrows } from "lucide-preact";
import { hasCode } from "../../src/errors.js";
import type { ChangeView } from "../../src/fleet/change-feed.js";
import { call } from "../api/request.js";
import { useLoad, useQuery } from "../api/use-query.js";
import { Pager } from "../parts/controls.js";
import { Loaded } from "../parts/loaded.js";
import { Badge } from "../parts/marks.js";
import { Panel } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { hrefWith, numberIn } from "../shell/route.js";

interface Props {
  /** The revision whose value is on screen. */
  shown: number | undefined;
  cursor: string | undefined;
}

export function History({ name, shown, cursor }: Props & { name: string }) {
  const query = useQuery("history", { key: name, limit: 20, cursor: numberIn(cursor) }, ["key"]);
  return (
    <Panel title="History">
      <Loaded query={query}>
        {(page) => (
          <>
            {page.changes.length === 0 && <p class="padded muted">The log holds no change to this key.</p>}
            <ol class="rows choices revisions">
              {page.changes.map((change) => (
                <Revision key={change.revision} {...{ change, shown, cursor }} />
              ))}
            </ol>
            {page.cursor === null && <Trimmed />}
            <Pager current={cursor} next={page.cursor} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

/** The last revision that the log has dropped; 0 while it holds them all. */
async function loadFloor(signal: AbortSignal): Promise<number> {
  try {
    await call("changes", { after: 0, limit: 1 }, signal);
    return 0;
  } catch (error) {
    if (hasCode(error, "not_found")) return error.details.oldest_cursor ?? 0;
    throw error;
  }
}

function Trimmed() {
  const floor = useLoad("floor", loadFloor, []).data;
  if (!floor) return null;
  return (
    <p class="record-foot muted small">
      Any changes up to #{floor} are gone: the log keeps only the store's latest. The "history" setting says how many.
    </p>
  );
}

const withoutValue = { write: "Value not kept", delete: "Deleted", expire: "Expired", read: "Read" };

function Revision({ change, shown, cursor }: Props & { change: ChangeView }) {
  const { revision, agent_id, timestamp, op } = change;
  const isKept = change.value !== undefined;
  const content = (
    <span class="row">
      <span class="title whole">#{revision}</span>
      <span>{agent_id}</span>
      {!isKept && <Badge>{withoutValue[op]}</Badge>}
      <span class="muted small end">
        <Ago time={timestamp} />
      </span>
    </span>
  );
  const target = hrefWith({ revision: String(revision), base: undefined, cursor });
  const compare = `Compare from #${revision}`;
  return (
    <li>
      {isKept ? (
        <a href={target} aria-current={revision === shown ? "true" : undefined}>
          {content}
        </a>
      ) : (
        <div>{content}</div>
      )}
      {isKept && shown !== undefined && revision !== shown && (
        <a class="icon-button" href={hrefWith({ base: String(revision), cursor })} aria-label={compare} title={compare}>
          <GitCompareArrows />
        </a>
      )}
    </li>
  );
}
