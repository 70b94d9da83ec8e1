// Each door has `offers(operation)`, `call(operation, input, otherPlace, agent)`, as builder by default, and `close()`.
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { COMMAND, openStore } from "../harness/product.mjs";
import { connectOwnMcp, runNode, serve, storeFlags } from "../harness/programs.mjs";

export const AGENT = "builder";

function callOn(memory, operation, input) {
  const [group, verb] = operation.split(".");
  return (verb ? memory[group][verb] : memory[group])(input);
}

export async function library(place) {
  const opened = await openStore(place);
  const memory = opened.as(AGENT);
  return {
    memory,
    as: opened.as,
    offers: () => true,
    async call(operation, input, otherPlace, agent) {
      if (!otherPlace) return callOn(agent ? opened.as(agent) : memory, operation, input);
      const other = await openStore(otherPlace);
      return callOn(other, operation, input).finally(() => other.close());
    },
    close: () => opened.close(),
  };
}

const command = (place) => ({
  offers: () => true,
  call(operation, input, where = place, agent = AGENT) {
    const flags = ["--input", "-", "--json", "--agent", agent, ...storeFlags(where)];
    return runNode([COMMAND, ...operation.split("."), ...flags], { cwd: where.folder, input: JSON.stringify(input) });
  },
  close() {},
});

async function http(place) {
  const { url, stop } = await serve(place);
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  const headers = { "content-type": "application/json" };
  return {
    offers: (operation) => `/v1/${operation}` in paths,
    async call(operation, input, _otherPlace, agent = AGENT) {
      const sent = request(`${url}/v1/${operation}`, {
        method: "POST",
        headers: { ...headers, "memory-sync-agent": agent },
      }).end(JSON.stringify(input));
      const [response] = await once(sent, "response");
      const body = await text(response);
      if (response.statusCode !== 200) throw new Error(body);
      return JSON.parse(body);
    },
    close: stop,
  };
}

/** Operations that share another's tool. */
const SHARED_TOOLS = {
  keys: "read",
  "task.list": "task.show",
  "mail.thread": "mail.inbox",
  "task.release": "task.manage",
  "task.cancel": "task.manage",
  "task.retry": "task.manage",
};
const toolOf = (operation) => `fleet_${(SHARED_TOOLS[operation] ?? operation).replace(".", "_")}`;

/** The seeded stores hold more open work than one agent may make by default. */
const limits = { openTasks: 1e6, unacknowledgedMail: 1e6 };

async function mcp(place) {
  const { call, toolNames, close } = await connectOwnMcp({ ...place, limits }, AGENT);
  const tools = await toolNames();
  return {
    offers: (operation) => tools.includes(toolOf(operation)),
    call(operation, input) {
      const action = SHARED_TOOLS[operation] === "task.manage" && { action: operation.split(".")[1] };
      return call(toolOf(operation), { ...input, ...action });
    },
    close,
  };
}

export const doors = { library, command, http, mcp };
