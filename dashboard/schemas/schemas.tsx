import { stringifyJson } from "../../src/json/stringify.js";
import type { TypeView } from "../../src/memory/record-types/results.js";
import { useQuery } from "../api/use-query.js";
import { oneLine, Prose } from "../parts/agent-text.js";
import { Tabs } from "../parts/controls.js";
import { CopyButton } from "../parts/copy-button.js";
import { indentJson, JsonText } from "../parts/json-text.js";
import { Loaded } from "../parts/loaded.js";
import { Badge } from "../parts/marks.js";
import { BackToList, Page } from "../parts/page.js";
import { href } from "../shell/route.js";

export function Schemas({ name, version }: { name: string | undefined; version: string | undefined }) {
  const query = useQuery("schema.list", {}, ["schema"]);
  const shown = name ?? query.data?.schemas[0]?.name;
  return (
    <Page title="Schemas" summary="The record types that every write is checked against">
      <Loaded query={query}>
        {({ schemas }) => (
          <div class={name === undefined ? "split" : "split chosen"}>
            <section class="panel" aria-label="Record types">
              <ul class="rows choices">
                {schemas.map((type) => (
                  <li key={type.name}>
                    <a
                      href={href("schemas", { name: type.name })}
                      aria-current={type.name === shown ? "true" : undefined}
                    >
                      <span class="row">
                        <span class="title">{type.name}</span>
                        {!type.built_in && <Badge tone="blue">Registered</Badge>}
                        <span class="muted small end">{type.version}</span>
                      </span>
                      <span class="muted clipped">{oneLine(type.description)}</span>
                    </a>
                  </li>
                ))}
              </ul>
            </section>
            <section class="panel" aria-label="Record type">
              {shown && <Schema name={shown} version={version} />}
            </section>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Schema({ name, version }: { name: string; version: string | undefined }) {
  const query = useQuery("schema.show", { name, version }, ["schema"]);
  return (
    <Loaded query={query}>
      {(type) => {
        const tabs = type.versions.map((each) => {
          return { label: each, href: href("schemas", { name, version: each }), isCurrent: each === type.version };
        });
        const documents = {
          "Upgrade from the major before": type.upgrade,
          Example: type.example && { type: name, version: Number.parseInt(type.version, 10), data: type.example },
          "JSON Schema": type.schema,
        };
        return (
          <>
            <div class="panel-head">
              <BackToList href={href("schemas")} label="All record types" />
              <h2>{name}</h2>
              <Tabs label="Versions" tabs={tabs} />
            </div>
            <div class="padded">
              <Prose text={type.description} />
              <a href={href("memory", { type: name })}>Browse keys of this type</a>
            </div>
            <Fields fields={type.fields} />
            {Object.entries(documents).map(
              ([title, value]) =>
                value && (
                  <details key={title}>
                    <summary>{title}</summary>
                    <div class="copyable">
                      <CopyButton text={indentJson(stringifyJson(value))} />
                      <JsonText text={stringifyJson(value)} />
                    </div>
                  </details>
                ),
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Fields({ fields }: Pick<TypeView, "fields">) {
  return (
    <table class="table fields">
      <thead>
        <tr>
          <th>Field</th>
          <th>Takes</th>
          <th class="wide-only">Meaning</th>
        </tr>
      </thead>
      <tbody>
        {fields.map(({ field, required, type, description }) => (
          <tr key={field}>
            <td>
              <span class="mono title">{field}</span> {required && <Badge>required</Badge>}
            </td>
            <td>{type}</td>
            <td class="wide-only muted">{description}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
