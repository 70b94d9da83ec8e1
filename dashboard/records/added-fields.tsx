import { stringifyJson } from "../../src/json/stringify.js";
import { Prose, useGrowing } from "../parts/agent-text.js";
import { JsonText } from "../parts/json-text.js";

/** The fields of a record that its schema does not name. */
export const addedTo = (record: object, schema: { properties: object }): object =>
  Object.fromEntries(Object.entries(record).filter(([name]) => !Object.hasOwn(schema.properties, name)));

/** Fields that an agent chose, under the names that it gave them. */
export function AddedFields({ fields }: { fields: object | undefined }) {
  const entries = Object.entries(fields ?? {});
  const [shown, more] = useGrowing(entries.length, 30, "field");
  if (entries.length === 0) return null;
  return (
    <div class="added">
      <dl class="facts">
        {entries.slice(0, shown).map(([name, value]) => (
          <div key={name}>
            <dt class="mono">{name}</dt>
            <dd>{typeof value === "string" ? <Prose text={value} /> : <JsonText text={stringifyJson(value)} />}</dd>
          </div>
        ))}
      </dl>
      {more}
    </div>
  );
}
