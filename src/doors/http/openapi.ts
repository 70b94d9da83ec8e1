import { errorCodes, httpStatusOf } from "../../errors.js";
import { changeKinds } from "../../fleet/change-feed.js";
import { limits } from "../../limits.js";
import { accessLevels } from "../../memory/calls/call.js";
import type { Operation } from "../../operations/operation.js";
import { operationList } from "../../operations/table.js";
import { VERSION } from "../../version.js";

const text = { type: "string" };
const integer = { type: "integer", minimum: 0 };
const ref = (kind: string, name: string) => ({ $ref: `#/components/${kind}/${name}` });
const json = (schema: object) => ({ "application/json": { schema } });
const object = (properties: object, required = Object.keys(properties)) => ({ type: "object", required, properties });
const parameter = (place: string, name: string, description: string, schema: object = text) => ({
  in: place,
  name,
  description,
  schema,
});

const errorSchema = object({
  error: object(
    {
      code: { type: "string", enum: errorCodes },
      message: text,
      issues: {
        type: "array",
        items: object({ path: text, message: text, expected: text, received: text, suggestion: text }, [
          "path",
          "message",
        ]),
      },
      current_revision: integer,
      oldest_cursor: integer,
    },
    ["code", "message"],
  ),
});

const components = {
  securitySchemes: { token: { type: "http", scheme: "bearer", description: "From memory-sync token create" } },
  schemas: { Error: errorSchema },
  parameters: {
    Agent: parameter("header", "Memory-Sync-Agent", "Who is calling, percent-encoded. A token says so itself."),
    RequestId: parameter(
      "header",
      "Idempotency-Key",
      `The same request with the same key, within ${limits.receiptMs / 1000} seconds, gets the first one's result and changes nothing.`,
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

function pathFor(name: string, { summary, access, input }: Operation) {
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
      responses: responses("The operation's output", json({ type: "object" })),
    },
  };
}

const get = (operationId: string, summary: string, content: object, more?: object) => ({
  get: { operationId, tags: ["server"], summary, responses: responses("Success", content), ...more },
});

export function openApiDocument(): object {
  const served = operationList.filter(([, { local }]) => !local);
  const caller = object({
    agent: { type: ["string", "null"] },
    access: { type: "string", enum: accessLevels },
    proven: { type: "boolean" },
    version: text,
  });
  const feedParameters = [
    ref("parameters", "Agent"),
    parameter("header", "Last-Event-ID", "Resume after this event", integer),
    parameter("query", "after", "Start after this revision (default: now)", integer),
    parameter("query", "prefix", "Only changes to keys that start with this"),
    parameter("query", "kind", "Only changes of this kind", { type: "string", enum: changeKinds }),
  ];
  return {
    openapi: "3.1.0",
    info: { title: "memory-sync", version: VERSION, description: "Typed shared memory and coordination for agents." },
    // No token is needed until the store has had one.
    security: [{ token: [] }, {}],
    paths: {
      ...Object.fromEntries(served.map(([name, operation]) => [`/v1/${name}`, pathFor(name, operation)])),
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
            200: { description: "The store answered", content: json(object({ status: text, backend: text })) },
            503: { description: "It did not", content: json(object({ status: text, backend: text, error: text })) },
          },
        },
      ),
    },
    components,
  };
}
