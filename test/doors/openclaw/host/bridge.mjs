// Keeps the network namespace open, and joins its two ports to the test outside through Unix sockets.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const [gatewaySocket, gatewayPort, modelSocket, modelPort] = process.argv.slice(2);
const relay = (...target) => createServer((socket) => pipeline(socket, connect(...target), socket, () => {}));

await once(relay(Number(gatewayPort), "127.0.0.1").listen(gatewaySocket), "listening");
await once(relay(modelSocket).listen(Number(modelPort), "127.0.0.1"), "listening");
console.log("ready");
process.stdin.on("end", () => process.exit()).resume();
