import type { OutputOf } from "../../../operations/table.js";
import { shellWords } from "../../../text/shell-words.js";
import { lines } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { safeLine } from "./safe-text.js";
import { counted } from "./wording.js";

const amount = ({ keys, changes }: { keys: number; changes: number }) =>
  `${counted(keys, "key")} and ${counted(changes, "change")}`;

const place = ({ backend, location }: OutputOf<"migrate">["to"]) => `${location} (${backend})`;

const trimmed = ({ changes_trimmed: count }: OutputOf<"import">) =>
  count > 0 && `A file store keeps a short log, so it lacks the oldest ${counted(count, "change")}.`;

export const renderExport: Renderer<"export"> = (exported) =>
  safeLine(`Exported ${amount(exported)}, as of revision ${exported.revision}, to ${exported.file}.`);

export const renderImport: Renderer<"import"> = (imported) =>
  lines(safeLine(`Imported and verified ${amount(imported)} into ${place(imported.to)}.`), trimmed(imported));

export const renderMigration: Renderer<"migrate"> = (migration) => {
  const { from, to } = migration;
  const isLocal = to.backend !== "postgres";
  const flags = shellWords([isLocal ? "--path" : "--url", to.location]);
  return lines(
    safeLine(`Migrated and verified ${amount(migration)} from ${place(from)} to ${place(to)}.`),
    trimmed(migration),
    `The old store stays as a backup, and ${isLocal ? "sends agents on to the new one" : "now refuses every call"}.`,
    safeLine(`Name the new one in your config, or with ${flags}`),
  );
};
