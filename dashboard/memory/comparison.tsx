import { structuredPatch } from "diff";
import { useMemo } from "preact/hooks";
import type { ReadValue } from "../../src/memory/keys/read-keys.js";
import { useQuery } from "../api/use-query.js";
import { useGrowing } from "../parts/agent-text.js";
import { indentJson } from "../parts/json-text.js";
import { Loaded } from "../parts/loaded.js";
import { Panel } from "../parts/page.js";
import { refine, route } from "../shell/route.js";

interface Props {
  entry: ReadValue;
  /** The revision to compare with; by default the one before. */
  base: number | undefined;
  /** Those whose values the log holds, newest first. */
  revisions: number[];
}

export function Comparison({ entry, revisions, base = revisions.find((each) => each < entry.revision) }: Props) {
  if (base === undefined) return null;
  const picker = (
    <select
      aria-label="Compare with"
      value={base}
      onChange={(event) => refine({ base: event.currentTarget.value, cursor: route.value.params.cursor })}
    >
      {[...new Set([...revisions, base])]
        .filter((each) => each !== entry.revision)
        .map((each) => (
          <option key={each} value={each}>
            from #{each}
          </option>
        ))}
    </select>
  );
  return (
    <Panel title="Changes" aside={picker}>
      <Against entry={entry} base={base} />
    </Panel>
  );
}

function Against({ entry, base }: { entry: ReadValue; base: number }) {
  const query = useQuery("read", { key: entry.key, revision: base, raw: true }, []);
  return (
    <Loaded query={query}>{(old) => <Diff before={old.value_json ?? ""} after={entry.value_json ?? ""} />}</Loaded>
  );
}

const LONGEST_COMPARED = 1_000_000;
const withoutComma = (line: string) => line.replace(/,\n$/, "\n");
const options = {
  context: 3,
  maxEditLength: 1000,
  // The last item of a list gains a comma when another is added, and has not changed.
  comparator: (a: string, b: string) => a === b || withoutComma(a) === withoutComma(b),
};

/** Undefined when comparing would hold up the page. */
function changedLines(before: string, after: string): string[] | undefined {
  if (Math.max(before.length, after.length) > LONGEST_COMPARED) return undefined;
  const [old, next] = [`${indentJson(before).trim()}\n`, `${indentJson(after).trim()}\n`];
  const patch = structuredPatch("", "", old, next, "", "", options);
  return patch?.hunks.flatMap((hunk) => (hunk.oldStart > 1 ? ["⋯", ...hunk.lines] : hunk.lines));
}

function Diff({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => changedLines(before, after), [before, after]);
  const [shown, more] = useGrowing(lines?.length ?? 0, 200, "line");
  if (!lines) return <p class="padded muted">These values are too large, or too unlike, to compare here.</p>;
  if (lines.length === 0) return <p class="padded muted">The two values are the same.</p>;
  return (
    <pre class="json diff">
      {lines.slice(0, shown).map((line, at) => {
        const Line = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span";
        return <Line key={at}>{`${line[0]} ${line.slice(1)}`}</Line>;
      })}
      {more}
    </pre>
  );
}
