import { isObject } from "../../src/json/value.js";
import type { ReadValue } from "../../src/memory/keys/read-keys.js";
import { Audit } from "./audit.js";
import { Finding } from "./finding.js";
import { Output } from "./output.js";

/** A value in the form that suits its type, if there is one. `schema` is set only on what was validated. */
export function TypedRecord({ entry: { schema, value } }: { entry: ReadValue }) {
  const record = (isObject(value) && value.type === schema && isObject(value.data) ? value.data : value) as never;
  if (schema === "research_finding") return <Finding finding={record} />;
  if (schema === "builder_output") return <Output output={record} />;
  if (schema === "audit_report") return <Audit audit={record} />;
  return null;
}
