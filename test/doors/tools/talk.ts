import { onTestFinished } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { Conversation } from "../../../src/doors/tools/conversation.js";
import { localConnection } from "../../../src/operations/connection.js";
import { scratchFolder } from "../../support/scratch.js";

/** A reply whose `json` is its first line. */
export const withJson = (reply) =>
  Object.defineProperty(reply, "json", {
    get() {
      if (reply.error) throw new Error(reply.text);
      return JSON.parse(reply.text.split("\n")[0]);
    },
  });

/** A new store. Each `talk(agent)` starts a conversation on it, as a function of a tool's short name and input. */
export async function openTools() {
  let offset = 0;
  const options = { path: scratchFolder(), backend: "sqlite", durability: "process", clockOffset: () => offset };
  const owner = await connect(options, { cwd: options.path, env: {} });
  onTestFinished(() => owner.close());
  const pinned = localConnection(owner.engine, { access: "agent", proven: true });
  const talk = (agent, connection = pinned) => {
    const conversation = new Conversation(connection, agent);
    const call = async (tool, input, more) => withJson(await conversation.call(`fleet_${tool}`, input, more));
    return Object.assign(call, { conversation });
  };
  const coordinator = talk("coordinator");
  return {
    owner,
    pinned,
    talk,
    coordinator,
    assign: async (task_id, fields) =>
      (await coordinator("task_assign", { task_id, assigned_to: "builder", title: "T", description: "D", ...fields }))
        .json,
    pass(seconds) {
      offset += seconds * 1000;
    },
  };
}
