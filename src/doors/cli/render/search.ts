import type { SearchResult } from "../../../search/result.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { safeLine } from "./safe-text.js";
import { relative } from "./wording.js";

function hit(layout: Layout, result: SearchResult): string {
  const name = "key" in result ? result.key : result.id;
  const facts = [
    result.kind === "key" ? (result.schema ?? "key") : `${result.kind} ${name}`,
    result.partial && "partial match",
    "state" in result && result.state,
    "confidence" in result && `confidence ${result.confidence}`,
    result.agent_id,
    relative(result.timestamp),
  ];
  const heading = styled("bold", result.kind === "key" ? name : result.title);
  return lines(
    layout.line(heading, styled("dim", `  ${facts.filter(Boolean).join(" · ")}`)),
    layout.quote(result.snippet),
  );
}

export const renderSearch: Renderer<"search"> = ({ results, more, corrected = {}, notice, hint }, { terminal }) => {
  const layout = new Layout(terminal);
  const corrections = Object.entries(corrected).map(
    ([typed, used]) => `Nothing holds "${typed}", so "${used}" was tried.`,
  );
  return paragraphs(
    lines(...[notice, ...corrections, hint].map((sentence) => sentence !== undefined && safeLine(sentence))),
    ...results.map((result) => hit(layout, result)),
    more && "There is more: raise --limit.",
  );
};

export const renderShared: Renderer<"finding.share"> = ({ key, existed, superseded, similar }, { terminal }) => {
  const layout = new Layout(terminal);
  return paragraphs(
    lines(
      safeLine(existed ? `Already shared as ${key}.` : `Shared as ${key}.`),
      superseded.length > 0 && safeLine(`It supersedes ${superseded.join(", ")}.`),
    ),
    ...similar.map((other) =>
      lines(safeLine(`Similar: ${other.key}, by ${other.agent_id}`), layout.quote(`${other.topic}: ${other.summary}`)),
    ),
    similar.length > 0 && "If yours corrects one of those, share it again with --supersedes KEY.",
  );
};

export const renderFindings: Renderer<"finding.list"> = ({ findings, more }, { terminal }) => {
  const layout = new Layout(terminal);
  return paragraphs(
    findings.length === 0 && "No findings.",
    ...findings.map(({ key, agent_id, timestamp, finding, retirement }) => {
      const facts = [key, `confidence ${finding.confidence}`, retirement?.author ?? agent_id, relative(timestamp)];
      return lines(
        layout.line(styled("bold", finding.topic), styled("dim", `  ${facts.join(" · ")}`)),
        layout.quote(finding.summary),
        retirement !== null && safeLine(`  Retired by ${retirement.agent_id}: ${retirement.reason}`),
      );
    }),
    more && "There is more: raise --limit.",
  );
};
