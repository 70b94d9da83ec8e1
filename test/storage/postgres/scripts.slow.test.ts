import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { postgresPrograms, serverFolder, startCluster, unprivileged } from "../../support/postgres-cluster.mjs";
import { openForTest } from "../../support/server.js";
import { freshUrl, sql } from "../../support/test-database.js";
import { runProgram } from "./run-program.js";

describe.skipIf(!postgresPrograms())("a script that uses PostgreSQL", () => {
  const server = {};
  beforeAll(async () => {
    const folder = serverFolder();
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out certificate";
    const subject = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost";
    execFileSync("openssl", `${request} ${subject}`.split(" "), { ...unprivileged, cwd: folder, stdio: "pipe" });
    const certificate = join(folder, "certificate");
    const cluster = await startCluster({ ssl: "on", ssl_cert_file: certificate, ssl_key_file: join(folder, "key") });
    Object.assign(server, { folder, certificate, cluster });
  });
  afterAll(async () => {
    await server.cluster.stop();
    rmSync(server.folder, { recursive: true });
  });

  const run = (settings) => runProgram("never-closes", `${freshUrl(server.cluster.url)}&${settings}`);

  // The time limit is under the 30 s after which idle connections close anyway.
  test.each(["disable", "verify-full", "require"])(
    "ends by itself without closing the store, and prints no warning, with sslmode=%s",
    { timeout: 25_000 },
    async (mode) => {
      const settings = new URLSearchParams({ sslmode: mode, sslrootcert: server.certificate });
      expect(await run(settings)).toEqual({ stdout: "1\n", stderr: "" });
    },
  );

  // "127.1" is loopback too, but is not among the names that are taken for this machine.
  const asRemote = (url) => url.replace("127.0.0.1", "127.1");

  test.each([
    ["encrypted to another machine", asRemote, true],
    ["plain on this one", (url) => url, false],
  ])("with no TLS setting, a connection is %s", async (name, spelled, ssl) => {
    const { cluster } = server;
    await (await openForTest({ url: `${spelled(freshUrl(cluster.url))}&application_name=${name}` })).init();
    const ours = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = $1";
    expect(await sql(cluster.url, ours, [name])).toEqual([{ ssl }]);
  });

  test("with no TLS setting, another machine that has no TLS is reached all the same", async () => {
    const plain = await startCluster();
    onTestFinished(() => plain.stop());
    expect(await runProgram("never-closes", asRemote(freshUrl(plain.url)))).toEqual({ stdout: "1\n", stderr: "" });
  });

  test("sslrootcert=system takes the authorities that Node trusts", async () => {
    vi.stubEnv("NODE_EXTRA_CA_CERTS", server.certificate);
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await run("sslrootcert=system")).toEqual({ stdout: "1\n", stderr: "" });
  });

  test.each(["sslmode=require", "sslrootcert=system"])(
    "%s refuses a certificate that it cannot trust",
    async (setting) => {
      await expect(run(setting)).rejects.toMatchObject({
        stderr: expect.stringMatching(/self.signed certificate.*sslrootcert=FILE/),
      });
    },
  );
});
