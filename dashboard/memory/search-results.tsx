import { Database, Lightbulb, Mail, Search, SearchX } from "lucide-preact";
import type { SearchResult } from "../../src/search/result.js";
import { useQuery } from "../api/use-query.js";
import { Tabs } from "../parts/controls.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { Badge, StateIcon } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { labelOf } from "../parts/wording.js";
import { hrefWith, keyHref, type Params, taskHref, threadHref } from "../shell/route.js";

const kinds = { Everything: undefined, Keys: "key", Findings: "finding", Tasks: "task", Mail: "message" };
const icons = { key: Database, finding: Lightbulb, message: Mail };

export function SearchResults({ params: { q, type } }: { params: Params }) {
  const tabs = Object.entries(kinds).map(([label, kind]) => {
    return { label, href: hrefWith({ type: kind }), isCurrent: kind === type };
  });
  return (
    <Page title="Search" summary={q && `What best answers “${q}”`}>
      <div class="toolbar">
        <Tabs label="Kind" tabs={tabs} />
      </div>
      <div class="panel">
        {q ? (
          <Results query={q} type={type} />
        ) : (
          <Empty icon={Search} title="Search keys, findings, tasks and mail">
            Type a question or a few words above.
          </Empty>
        )}
      </div>
    </Page>
  );
}

function Results({ query, type }: { query: string; type: string | undefined }) {
  const found = useQuery("search", { query, type, limit: 50 }, ["key", "task", "message"]);
  return (
    <Loaded query={found}>
      {({ results, more, corrected = {}, notice, hint }) => (
        <>
          {Object.entries(corrected).map(([typed, used]) => (
            <p key={typed} class="padded muted">
              Nothing holds “{typed}”, so “{used}” was tried.
            </p>
          ))}
          {results.length === 0 ? (
            <Empty icon={SearchX} title="No results">
              {hint}
            </Empty>
          ) : (
            <>
              <ul class="rows choices">
                {results.map((result) => (
                  <Result key={targetOf(result)} result={result} />
                ))}
              </ul>
              {more && <p class="panel-foot muted">These are the best 50.</p>}
            </>
          )}
          {notice && <p class="panel-foot muted">{notice}</p>}
        </>
      )}
    </Loaded>
  );
}

function targetOf(result: SearchResult): string {
  if (result.kind === "task") return taskHref(result.id);
  return result.kind === "message" ? threadHref(result.id) : keyHref(result.key);
}

function KindIcon({ result }: { result: SearchResult }) {
  if (result.kind === "task") return <StateIcon state={result.state} named />;
  const Icon = icons[result.kind];
  return <Icon class="muted" />;
}

function Result({ result }: { result: SearchResult }) {
  return (
    <li>
      <a href={targetOf(result)}>
        <span class="row">
          <KindIcon result={result} />
          <span class="title">{result.title}</span>
          {result.partial && <Badge>Partial</Badge>}
          <span class="muted small end">
            <span class="wide-only">
              {labelOf(result.kind)} · {result.agent_id} ·{" "}
            </span>
            <Ago time={result.timestamp} />
          </span>
        </span>
        <span class="muted two-lines snippet">{result.snippet}</span>
      </a>
    </li>
  );
}
