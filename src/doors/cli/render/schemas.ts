import { stringifyJson } from "../../../json/stringify.js";
import { indent, Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { safeJson } from "./safe-text.js";
import { counted } from "./wording.js";

export const renderSchemas: Renderer<"schema.list"> = ({ schemas }, { terminal }) => {
  const rows = schemas.map(({ name, version, built_in, description }) => [
    name,
    version,
    built_in ? "built in" : "registered",
    description,
  ]);
  return new Layout(terminal).table(rows, { heading: ["TYPE", "VERSION", "SOURCE", "DESCRIPTION"], fit: true });
};

export const renderSchema: Renderer<"schema.show"> = (type, { terminal }) => {
  const layout = new Layout(terminal);
  const json = (title: string, value: unknown) =>
    value != null && layout.section(title, indent(safeJson(stringifyJson(value, 2))));
  const rows = type.fields.map(({ field, required, type, description }) => [
    field,
    required ? "required" : "",
    type,
    description,
  ]);
  const others = type.versions.length > 1 ? `  (of ${type.versions.join(", ")})` : "";
  return paragraphs(
    lines(layout.line(styled("bold", `${type.name} ${type.version}`), others), layout.line(type.description)),
    layout.table(rows, { heading: ["FIELD", "", "TAKES", "MEANING"] }),
    json("Example", type.example),
    json("Upgrade from the major before", type.upgrade),
  );
};

export const renderRegistration: Renderer<"schema.register"> = (result, { terminal }) => {
  const layout = new Layout(terminal);
  const { name, version, bump, registered, problems, records_checked } = result;
  const list = (title: string, items: string[]) =>
    layout.section(title, items.map((item) => layout.line(`  - ${item}`)).join("\n"));
  const what = `${name} ${version} (${bump}; ${counted(records_checked, "stored record")} checked).`;
  let outcome = `${problems.length > 0 ? "Would refuse" : "Would register"} ${what}`;
  if (registered) outcome = `Registered ${what}`;
  else if (bump === "none" && problems.length === 0) outcome = `${name} ${version} is registered already.`;
  return lines(
    layout.line(outcome),
    list("Breaking changes", result.breaking),
    list("Compatible changes", result.changes),
    list("Problems", problems),
  );
};
