import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const textOf = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text).join("\n") : (content ?? "");

/** What a script needs of a request: what this turn was told, and what its tool calls have returned so far. */
function readTurn({ model, messages, tools = [] }) {
  const start = messages.findLastIndex(({ role, tool_calls }) => role === "assistant" && !tool_calls?.length) + 1;
  const said = (...roles) => messages.slice(start).filter(({ role }) => roles.includes(role));
  return {
    agent: model,
    system: textOf(messages[0]),
    prompt: said("user").map(textOf).join("\n"),
    results: said("tool").map(textOf),
    tools: tools.map((tool) => tool.function),
  };
}

/**
 * An OpenAI-compatible model, with one model name for each agent. `script(turn)` gives text, which ends the turn,
 * or a tool's name and arguments.
 */
export async function serveModel(socket, script) {
  const turns = [];
  const server = createServer(async (request, response) => {
    const turn = readTurn(await json(request));
    const id = `call_${turns.push(turn)}`;
    response.on("close", () => Object.assign(turn, { wasCut: !response.writableEnded }));
    const answer = await script(turn);
    const isText = typeof answer === "string";
    const call = {
      index: 0,
      id,
      type: "function",
      function: { name: answer[0], arguments: JSON.stringify(answer[1]) },
    };
    const choices = [
      { delta: { role: "assistant", ...(isText ? { content: answer } : { tool_calls: [call] }) } },
      { delta: {}, finish_reason: isText ? "stop" : "tool_calls" },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const choice of choices) {
      const chunk = { id, object: "chat.completion.chunk", model: turn.agent, choices: [{ index: 0, ...choice }] };
      response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    }
    const usage = { prompt_tokens: 90, completion_tokens: 10, total_tokens: 100 };
    response.write(`data: ${JSON.stringify({ id, object: "chat.completion.chunk", choices: [], usage })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(socket), "listening");
  return { turns, close: () => server.close().closeAllConnections() };
}
