import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** A loopback proxy in front of a test cluster, which can spoil the next request that contains some text. */
export async function cuttingProxy(cluster) {
  const sockets = new Set();
  const traps = [];
  let sent = "";
  let { port } = cluster;

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    let onReply = (data) => client.write(data);
    let isHeld = false;
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    client.on("close", () => isHeld || upstream.destroy());
    upstream.on("close", () => client.destroy()).on("data", (data) => onReply(data));
    client.on("data", (data) => {
      sent += data.toString("latin1");
      if (!traps[0] || !data.includes(traps[0].text)) return upstream.write(data);
      const { spoil, resolve } = traps.shift();
      if (spoil === "request") {
        isHeld = true;
        client.destroy();
        return resolve(
          () =>
            new Promise((answered) => {
              onReply = (reply) => isFinal(reply) && answered();
              upstream.write(data);
            }),
        );
      }
      const replies = [];
      onReply = (reply) => {
        replies.push(reply);
        if (!isFinal(reply)) return;
        if (spoil === "reply") client.destroy();
        resolve(() => {
          onReply = (later) => client.write(later);
          client.write(Buffer.concat(replies));
        });
      };
      upstream.write(data);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dropAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    dropAll();
  });

  const trap = (spoil) => (text) => new Promise((resolve) => traps.push({ spoil, text, resolve }));
  return {
    url: cluster.url.replace(`:${cluster.port}/`, `:${server.address().port}/`),
    /** The server finishes the request, and the connection drops before the client hears of it. */
    cutReply: trap("reply"),
    /** The connection drops before the server gets the request. Resolves to a function that delivers it late. */
    cutRequest: trap("request"),
    /** The reply is kept back on an open connection. Resolves to a function that passes it on. */
    holdReply: trap("delay"),
    dropAll,
    /** New connections go to another server, and open ones stay where they are. */
    pointAt(server) {
      port = server.port;
    },
    timesSent: (text) => sent.split(text).length - 1,
  };
}

/** A reply ends with ReadyForQuery: "Z", a length of 5, and a status. */
const isFinal = (reply) => reply.subarray(-6, -1).equals(Buffer.from("Z\0\0\0\x05"));
