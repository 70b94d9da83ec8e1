import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { replyTo } from "../../support/server.js";

/** An HTTP server on a free loopback port, for the length of the test. */
export async function mockServer(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A proxy in front of a test's server. Once that has answered, `spoil(path, input)` may have the reply "cut" whole,
 * "torn" in the middle, or turned into a "bad gateway". `passed` lists the inputs.
 */
export async function goBetween(getServer, spoil = () => {}) {
  const passed = [];
  const url = await mockServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const input = JSON.parse(body);
    passed.push(input);
    const upstream = getServer().begin("POST", request.url, { headers: request.headers });
    response.on("close", () => upstream.destroy());
    const reply = await replyTo(upstream.end(body)).catch(() => undefined);
    const fate = reply ? await spoil(request.url, input) : "bad gateway";
    if (fate === "cut") response.destroy();
    else if (fate === "bad gateway") response.writeHead(502).end();
    else if (fate === "torn")
      response.writeHead(reply.status, reply.headers).write(reply.text.slice(0, 5), () => response.destroy());
    else response.writeHead(reply.status, reply.headers).end(reply.text);
  });
  return { url, passed };
}
