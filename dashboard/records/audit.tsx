import { type AuditReport, recordSchemas } from "../../src/schemas/records.js";
import { List, oneLine, Prose } from "../parts/agent-text.js";
import { Badge } from "../parts/marks.js";
import { counted, labelOf } from "../parts/wording.js";
import { AddedFields, addedTo } from "./added-fields.js";

const verdictTones = { pass: "green", pass_with_warnings: "amber", fail: "red" } as const;
const severityTones = { critical: "red", high: "red", medium: "amber", low: "grey", info: "grey" } as const;
const severities = Object.keys(severityTones);

export function Audit({ audit }: { audit: AuditReport }) {
  const { verdict, findings, overall_score } = audit;
  const worstFirst = findings.toSorted((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
  return (
    <div class="record">
      <div class="record-head">
        <Badge tone={verdictTones[verdict]}>{labelOf(verdict)}</Badge>
        <span class="muted">{counted(findings.length, "finding")}</span>
        <span class="muted end">
          Score <strong>{overall_score}</strong> / 100
        </span>
      </div>
      <List class="rows audit-findings" items={worstFirst}>
        {({ severity, category, description, location, recommendation }) => (
          <>
            <span class={`priority tone-${severityTones[severity]}`}>{labelOf(severity)}</span>
            <div>
              <Prose text={description} />
              {recommendation && (
                <div class="muted">
                  <Prose text={`Fix: ${recommendation}`} />
                </div>
              )}
              <p class="muted mono">{[location && oneLine(location), category].filter(Boolean).join(" · ")}</p>
            </div>
          </>
        )}
      </List>
      <AddedFields fields={addedTo(audit, recordSchemas.audit_report)} />
    </div>
  );
}
