import { ExternalLink } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { retirementOf } from "../../src/fleet/findings/retirement.js";
import type { TimelineEvent } from "../../src/fleet/tasks/task-event.js";
import type { ResearchFinding } from "../../src/schemas/records.js";
import { List, oneLine, Prose, webAddress } from "../parts/agent-text.js";
import { Badge, Meter } from "../parts/marks.js";
import { keyHref } from "../shell/route.js";

interface Props {
  finding: ResearchFinding;
  /** For a timeline's copy, which says nothing of what became of it. */
  since?: Pick<TimelineEvent, "retired" | "retirement">;
  children?: ComponentChildren;
}

export function Finding({ finding, since, children }: Props) {
  const { topic, summary, confidence, sources, tags = [] } = finding;
  const tone = confidence >= 0.75 ? "green" : confidence >= 0.5 ? "amber" : "red";
  const retirement = since?.retirement ?? retirementOf(finding);
  return (
    <article class="record finding">
      <div class="record-head">
        <strong>{oneLine(topic)}</strong>
        {(retirement || since?.retired) && (
          <Badge tone="amber">{retirement?.superseded_by ? "Superseded" : "Retired"}</Badge>
        )}
        <span class="row end muted small">
          <span aria-hidden="true">Confidence</span>
          <Meter percent={confidence * 100} label="Confidence" tone={tone} />
        </span>
      </div>
      <div class="padded">
        <Prose text={summary} />
        {retirement && (
          <p class="muted small">
            Written by {oneLine(retirement.author)}, and retired by {oneLine(retirement.agent_id)}:{" "}
            {retirement.superseded_by ? (
              <a href={keyHref(retirement.superseded_by)}>see what replaces it</a>
            ) : (
              oneLine(retirement.reason)
            )}
          </p>
        )}
        <List class="sources" items={sources}>
          {(source) => <Source {...source} />}
        </List>
        {sources.length === 0 && <p class="muted small">No sources given</p>}
        <List class="chips" items={tags}>
          {oneLine}
        </List>
      </div>
      {children && <div class="record-foot muted small">{children}</div>}
    </article>
  );
}

function Source({ url, title, relevance }: ResearchFinding["sources"][number]) {
  const address = webAddress(url);
  // A title is the agent's word, so where the link really leads is always shown beside it.
  const place = address ? address.host : title && oneLine(url);
  return (
    <>
      {address ? (
        <a class="row" href={address.href} target="_blank" rel="noreferrer">
          <ExternalLink />
          <span class="clipped">{oneLine(title || url)}</span>
        </a>
      ) : (
        <span class="clipped">{oneLine(title || url)}</span>
      )}
      <span class="muted small">{place}</span>
      {relevance !== undefined && <span class="muted small end">{Math.round(relevance * 100)}% relevant</span>}
    </>
  );
}
