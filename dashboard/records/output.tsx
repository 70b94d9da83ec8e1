import { FileCode } from "lucide-preact";
import { type BuilderOutput, recordSchemas } from "../../src/schemas/records.js";
import { List, oneLine } from "../parts/agent-text.js";
import { Badge } from "../parts/marks.js";
import { counted } from "../parts/wording.js";
import { AddedFields, addedTo } from "./added-fields.js";

const resultTones = [
  ["passed", "green"],
  ["failed", "red"],
  ["skipped", "grey"],
] as const;

export function Output({ output }: { output: BuilderOutput }) {
  const { language, files, test_results, dependencies = [] } = output;
  return (
    <div class="record">
      <div class="record-head">
        <strong>{counted(files.length, "file")}</strong>
        <span class="muted clipped">{oneLine(language)}</span>
        <span class="row end">
          {resultTones.map(([result, tone]) => {
            const count = test_results?.[result];
            return count ? (
              <Badge key={result} tone={tone}>
                {counted(count, "test")} {result}
              </Badge>
            ) : null;
          })}
        </span>
      </div>
      <List class="rows files" items={files}>
        {({ path, purpose = "", lines }) => (
          <>
            <FileCode />
            <span class="mono">{oneLine(path)}</span>
            <span class="muted">{oneLine(purpose)}</span>
            {lines !== undefined && <span class="muted small end">{counted(lines, "line")}</span>}
          </>
        )}
      </List>
      <AddedFields fields={addedTo(output, recordSchemas.builder_output)} />
      {dependencies.length > 0 && <p class="record-foot muted">Needs {oneLine(dependencies.join(", "))}</p>}
    </div>
  );
}
