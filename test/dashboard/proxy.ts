import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";

/** A reverse proxy that offers `target` under `prefix` and nowhere else. Resolves to its URL there. */
export async function proxy(target, prefix) {
  const server = createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith(`${prefix}/`)) return void outgoing.writeHead(410).end();
    const { method, headers } = incoming;
    const onward = request(target + incoming.url.slice(prefix.length), { method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    onward.on("error", () => outgoing.destroy());
    incoming.pipe(onward);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}${prefix}`;
}
