import { useMemo, useState } from "preact/hooks";
import type { ReadValue } from "../../src/memory/keys/read-keys.js";
import { call } from "../api/request.js";
import { useLoad } from "../api/use-query.js";
import { useGrowing } from "../parts/agent-text.js";
import { Loaded } from "../parts/loaded.js";
import { Panel } from "../parts/page.js";
import { refine, route } from "../shell/route.js";
import { changedLines, changedWords, type Line } from "./changed-lines.js";

/** The last revision before this one that has a value in the log. */
async function revisionBefore({ key, revision }: ReadValue, signal: AbortSignal): Promise<number | undefined> {
  // Two, since a key that was deleted and written again has the deletion between.
  const { changes } = await call("history", { key, cursor: revision, limit: 2 }, signal);
  return changes.find((change) => change.value !== undefined)?.revision;
}

async function loadBase(entry: ReadValue, base: number | undefined, signal: AbortSignal) {
  const revision = base ?? (await revisionBefore(entry, signal));
  return revision === undefined ? null : call("read", { key: entry.key, revision, raw: true }, signal);
}

/** `base` is the revision to compare with; by default the one before. */
export function Comparison({ entry, base }: { entry: ReadValue; base: number | undefined }) {
  const query = useLoad(`${entry.revision} ${base}`, (signal) => loadBase(entry, base, signal), []);
  const [typed, setTyped] = useState<string>();
  if (query.data === null) return null;
  const choose = () => {
    refine({ base: typed, cursor: route.value.params.cursor });
    setTyped(undefined);
  };
  const picker = (
    <label class="row muted">
      from #
      <input
        class="revision"
        type="number"
        min={1}
        aria-label="Compare with"
        value={typed ?? base ?? query.data?.revision ?? ""}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onChange={choose}
      />
    </label>
  );
  return (
    <Panel title="Changes" aside={picker}>
      <Loaded query={query}>{(old) => <Diff before={old?.value_json ?? ""} after={entry.value_json ?? ""} />}</Loaded>
    </Panel>
  );
}

function Diff({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => changedLines(before, after), [before, after]);
  const [shown, more] = useGrowing(lines?.length ?? 0, 200, "line");
  if (!lines) return <p class="padded muted">These values are too large to compare here.</p>;
  if (lines.length === 0) return <p class="padded muted">The two values are the same.</p>;
  return (
    <pre class="json diff">
      {lines.slice(0, shown).map((line, at) => (
        <DiffLine key={at} line={line} />
      ))}
      {more}
    </pre>
  );
}

function DiffLine({ line }: { line: Line }) {
  const Tag = line.sign === "+" ? "ins" : line.sign === "-" ? "del" : "span";
  const parts = useMemo(() => changedWords(line), [line]);
  return (
    <Tag>
      {line.sign} {parts.map(({ text, isChanged }, at) => (isChanged ? <mark key={at}>{text}</mark> : text))}
    </Tag>
  );
}
