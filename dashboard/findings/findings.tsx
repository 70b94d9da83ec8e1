import { Lightbulb } from "lucide-preact";
import { useQuery } from "../api/use-query.js";
import { Filter, Tabs } from "../parts/controls.js";
import { Empty } from "../parts/empty.js";
import { Loaded } from "../parts/loaded.js";
import { Page } from "../parts/page.js";
import { Ago } from "../parts/time.js";
import { Finding } from "../records/finding.js";
import { href, hrefWith, keyHref, type Params, taskHref } from "../shell/route.js";
import { RetireButton } from "./retire-button.js";

const LATEST = 100;

export function Findings({ params: { tag, confidence, retired } }: { params: Params }) {
  const query = useQuery("finding.list", { limit: LATEST, retired: retired !== undefined }, ["key"]);
  const all = query.data?.findings ?? [];
  const tags = all.flatMap(({ finding }) => finding.tags?.slice(0, 20) ?? []).sort();
  const shown = all.filter(
    ({ finding }) => finding.confidence * 100 >= Number(confidence ?? 0) && (!tag || finding.tags?.includes(tag)),
  );
  const tabs = [
    { label: "Standing", href: hrefWith({ retired: undefined }), isCurrent: retired === undefined },
    { label: "With retired", href: hrefWith({ retired: "yes" }), isCurrent: retired !== undefined },
  ];
  return (
    <Page title="Findings" summary="What the agents have learned, newest first">
      <div class="toolbar">
        <Tabs label="Which findings" tabs={tabs} />
        {all.length > 0 && (
          <>
            <Filter param="tag" label="Tag" value={tag} options={tags} />
            <Filter
              param="confidence"
              label="Confidence"
              value={confidence}
              options={["50", "75", "90"]}
              labelOf={(percent) => `At least ${percent}%`}
            />
          </>
        )}
      </div>
      <Loaded query={query}>
        {({ more }) => (
          <>
            {shown.length === 0 ? (
              <div class="panel">
                <Empty icon={Lightbulb} title={all.length > 0 ? "No finding matches" : "No findings yet"}>
                  Agents share them with <code>finding.share</code>, or by writing a <code>research_finding</code>.
                </Empty>
              </div>
            ) : (
              <div class="findings">
                {shown.map(({ key, finding, agent_id, timestamp, retirement }) => (
                  <Finding key={key} finding={finding}>
                    <span>
                      {agent_id} · <Ago time={timestamp} />
                    </span>
                    <span class="row end">
                      {finding.task_id && <a href={taskHref(finding.task_id)}>Task</a>}
                      <a href={keyHref(key)}>Record</a>
                      {!retirement && <RetireButton findingKey={key} topic={finding.topic} />}
                    </span>
                  </Finding>
                ))}
              </div>
            )}
            {more && (
              <p class="muted">
                These are from the latest {LATEST}. Search for older ones, or{" "}
                <a href={href("memory", { type: "research_finding" })}>browse them all</a>.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
