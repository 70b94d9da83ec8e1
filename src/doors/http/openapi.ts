import { isDeepStrictEqual } from "node:util";
import { type ErrorBody, errorCodes, httpStatusOf } from "../../errors.js";
import { changeKinds } from "../../fleet/change-feed.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import { accessLevels } from "../../memory/calls/call.js";
import type { Operation } from "../../operations/operation.js";
import { operationList } from "../../operations/table.js";
import * as out from "../../schemas/output.js";
import { mapSchemasIn } from "../../schemas/schema-graph.js";
import { VERSION } from "../../version.js";

const text = out.string;
const revision = { type: "integer", minimum: 0 };
const ref = (kind: string, name: string) => ({ $ref: `#/components/${kind}/${name}` });
const json = (schema: unknown) => ({ "application/json": { schema } });
const parameter = (place: string, name: string, description: string, schema: object = { ...text, minLength: 1 }) => ({
  in: place,
  name,
  description,
  schema,
});

const optionalText = <const Name extends string>(...names: Name[]) => out.each(names, out.optional(text));

export const ErrorReply = out.object({
  error: out.object({
    code: out.literal(...errorCodes),
    message: text,
    issues: out.optional(
      out.array(out.object({ path: text, message: text, ...optionalText("expected", "received", "suggestion") })),
    ),
    next: out.optional(out.array(out.object({ operation: text, input: out.optional(out.record(out.json)) }))),
    ...optionalText("reason", "suggestion", "available_at", "moved_to"),
    ...out.each(["current_revision", "oldest_cursor"], out.optional(out.integer)),
  } satisfies Record<keyof ErrorBody, unknown>),
});

/** Moves each schema that has a title into `named`, so that a generated client has one class for it. */
function withRefs(schema: unknown, named: Record<string, unknown>): unknown {
  if (!isObject(schema)) return schema;
  const { description, ...rules } = schema;
  for (const keyword in rules) rules[keyword] = mapSchemasIn(keyword, rules[keyword], (each) => withRefs(each, named));
  const { title } = rules;
  if (typeof title !== "string") return { description, ...rules };
  named[title] ??= rules;
  if (!isDeepStrictEqual(named[title], rules)) throw new TypeError(`Two schemas have the title ${title}`);
  return { description, ...ref("schemas", title) };
}

const components = {
  securitySchemes: { token: { type: "http", scheme: "bearer", description: "From memory-sync token create" } },
  parameters: {
    Agent: parameter("header", "Memory-Sync-Agent", "Who is calling, percent-encoded. A token says so itself."),
    RequestId: parameter(
      "header",
      "Idempotency-Key",
      `The same request with the same key, within ${limits.receiptMs / 1000} seconds, gets the first one's result and changes nothing.`,
      text,
    ),
  },
  responses: {
    Error: {
      description: `${errorCodes.map((code) => `${httpStatusOf(code)} ${code}`).join(", ")}; 401 without a good token.`,
      content: json(ref("schemas", "Error")),
    },
  },
};

const responses = (description: string, content: object) => ({
  200: { description, content },
  default: ref("responses", "Error"),
});

function pathFor(name: string, { summary, access, input, output }: Operation, named: Record<string, unknown>) {
  return {
    post: {
      operationId: name.replaceAll(".", "_"),
      tags: [name.includes(".") ? name.split(".")[0] : "memory"],
      summary,
      description: `Needs ${access} access.`,
      parameters: [ref("parameters", "Agent"), ...(access === "read" ? [] : [ref("parameters", "RequestId")])],
      requestBody: {
        required: Boolean(input.required?.length),
        content: json({ additionalProperties: false, ...input }),
      },
      responses: responses("The operation's output", json(withRefs(output, named))),
    },
  };
}

const get = (operationId: string, summary: string, content: object, more?: object) => ({
  get: { operationId, tags: ["server"], summary, responses: responses("Success", content), ...more },
});

export function openApiDocument(): object {
  const served = operationList.filter(([, { local }]) => !local);
  const schemas = { Error: ErrorReply };
  const caller = out.object({
    agent: out.nullable(text),
    access: out.literal(...accessLevels),
    proven: out.boolean,
    version: text,
  });
  const feedParameters = [
    ref("parameters", "Agent"),
    parameter("header", "Last-Event-ID", "Resume after this event", revision),
    parameter("query", "after", "Start after this revision (default: now)", revision),
    parameter("query", "prefix", "Only changes to keys that start with this", text),
    parameter("query", "kind", "Only changes of this kind", { type: "string", enum: changeKinds }),
  ];
  return {
    openapi: "3.1.0",
    info: { title: "memory-sync", version: VERSION, description: "Typed shared memory and coordination for agents." },
    // No token is needed until the store has had one.
    security: [{ token: [] }, {}],
    paths: {
      ...Object.fromEntries(served.map(([name, operation]) => [`/v1/${name}`, pathFor(name, operation, schemas)])),
      "/v1/events": get(
        "events",
        "Follow the changes as server-sent events.",
        { "text/event-stream": { schema: text } },
        { parameters: feedParameters },
      ),
      "/v1/whoami": get("whoami", "Say who the server takes the caller for.", json(caller)),
      "/metrics": get("metrics", "Give counts in the format of Prometheus.", { "text/plain": { schema: text } }),
      "/health": get(
        "health",
        "Read the store.",
        {},
        {
          security: [],
          responses: {
            200: { description: "The store answered", content: json(out.object({ status: text, backend: text })) },
            503: { description: "It did not", content: json(out.object({ status: text, backend: text, error: text })) },
          },
        },
      ),
    },
    components: { ...components, schemas },
  };
}
