import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { wireFormats } from "./wire-formats.js";

/** What each reply says that it took. */
export const TOKENS = { input: 1000, output: 100 };

/**
 * A model for all four hosts, each under its own path. `script(turn)` gives text, which ends the run, a tool call as
 * `[name, input]`, or `{ status, message?, headers? }` to refuse the request. Our tools go by their own names.
 */
export async function serveModel(socket, script) {
  const turns = [];
  let replies = 0;
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://model");
    const wire = wireFormats.find(({ path }) => path.test(pathname));
    const sent = await text(request);
    if (!wire || request.method !== "POST") return response.writeHead(404).end();
    const body = JSON.parse(sent);
    const { tools, results } = wire.read(body);
    const names = tools.map(({ name }) => name.replace(/^.*memory-sync(-task)?_+(?=fleet_)/, ""));
    const turn = { host: pathname.split("/")[1], sent, results, tools: names };
    // A request with no tools is the host's own, as for a conversation's title.
    if (tools.length > 0) turns.push(turn);
    const answer = tools.length > 0 ? await script(turn) : "A title";
    if (answer.status) {
      response.writeHead(answer.status, { "content-type": "application/json", ...answer.headers });
      return response.end(JSON.stringify(wire.error(answer.status, answer.message ?? "The scripted model refuses.")));
    }
    const reply =
      typeof answer === "string"
        ? { text: answer }
        : { name: answer[0], ...tools[names.indexOf(answer[0])], input: answer[1] };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(wire.stream({ ...reply, tokens: TOKENS }, ++replies, body).join(""));
  });
  await once(server.listen(socket), "listening");
  return { turns, close: () => server.close().closeAllConnections() };
}

/** A script that gives these answers in order, and then ends the run. An answer may be a function of the turn. */
export const inOrder =
  (...answers) =>
  (turn) => {
    const answer = answers[turn.results.length] ?? "Done.";
    return typeof answer === "function" ? answer(turn) : answer;
  };

export const never = () => new Promise(() => {});
