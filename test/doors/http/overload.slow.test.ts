import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { limits } from "../../../src/limits.js";
import { backends, flagsOf } from "../../support/backends.js";
import { openForTest, serveProcess, sqliteStore } from "../../support/server.js";

const LARGE = "x".repeat(8e6);

async function cappedServer(store = sqliteStore()) {
  const owner = await openForTest(store);
  const { token } = await owner.token.create({ agent_id: "builder" });
  const server = await serveProcess(flagsOf(store), { env: { NODE_OPTIONS: "--max-old-space-size=384" } });
  const head = (line, length = 0, secret = token) =>
    `${line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${secret}\r\nContent-Length: ${length}\r\n\r\n`;
  return {
    ...server,
    owner,
    token,
    head,
    call: (name, input) => head(`POST /v1/${name}`, JSON.stringify(input).length) + JSON.stringify(input),
    /** Connections that send `text`, and read only the start of what comes back. */
    async stall(count, text) {
      const sockets = Array.from({ length: count }, () => connect(server.port, "127.0.0.1").on("error", () => {}));
      onTestFinished(() => sockets.forEach((socket) => void socket.destroy()));
      const answers = sockets.map(
        (socket) => new Promise((resolve) => socket.once("readable", () => resolve(String(socket.read(12))))),
      );
      await Promise.all(sockets.map((socket) => once(socket, "connect").then(() => socket.write(text))));
      return answers;
    },
    async expectHealthy() {
      expect((await server.get("/health")).status).toBe(200);
      expect((await server.post("write", { key: "small", value: 1 }, { token })).status).toBe(200);
      // The heap's cap does not cover what waits in sockets.
      const status = `/proc/${server.child.pid}/status`;
      const peakMb = existsSync(status) ? /VmHWM:\s*(\d+)/.exec(readFileSync(status, "utf8"))[1] / 1024 : 0;
      expect(peakMb).toBeLessThan(800);
    },
  };
}

describe("a server with a heap of 384 MB carries on", () => {
  test.each(backends)("when 100 readers stall on a value of 8 MB, on $name", async ({ fresh }) => {
    const { owner, stall, call, expectHealthy } = await cappedServer(fresh());
    await owner.write({ key: "k", value: LARGE });
    const statuses = await Promise.all(await stall(100, call("read", { key: "k" })));
    await expectHealthy();
    expect(new Set(statuses)).toEqual(new Set(["HTTP/1.1 200", "HTTP/1.1 503"]));
  });

  test("when one connection asks for it 100 times and reads nothing", async () => {
    const { owner, stall, call, expectHealthy, metric, token } = await cappedServer();
    await owner.write({ key: "k", value: LARGE });
    await stall(1, call("read", { key: "k" }).repeat(100));
    const reads = () => metric('calls_total{operation="read",outcome="ok"}', { token });
    await expect.poll(reads, { timeout: 60_000 }).toBe(100);
    await expectHealthy();
  });

  test("when every stream that it allows stalls on such a change", async () => {
    const { owner, stall, head, expectHealthy, metric, token } = await cappedServer();
    const { streams } = limits.server;
    const statuses = await Promise.all(await stall(streams + 10, head("GET /v1/events")));
    expect(statuses.filter((status) => status.endsWith("200"))).toHaveLength(streams);
    await expect.poll(() => metric("open_waits", { token }), { timeout: 60_000 }).toBe(streams);
    await owner.write({ key: "k", value: LARGE });
    const pages = () => metric('calls_total{operation="changes",outcome="ok"}', { token });
    await expect.poll(pages, { timeout: 60_000 }).toBeGreaterThan(2 * streams + 10);
    await expectHealthy();
  });

  test("when more strangers than it has connections stall in their bodies", async () => {
    const { stall, head, expectHealthy, post, token, owner, metric } = await cappedServer();
    const waiting = post("mail.inbox", { wait: 120 }, { token });
    await expect.poll(() => metric("open_waits", { token }), { timeout: 60_000 }).toBe(1);
    await stall(limits.server.connections + 52, `${head("POST /v1/write", 60_000, "none")}${" ".repeat(50_000)}`);
    await expectHealthy();
    await owner.mail.send({ recipient: "builder", subject: "s", body: "b" });
    expect((await waiting).json.messages).toHaveLength(1);
  });
});
