import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { toolDefinitions } from "../../../src/doors/tools/definitions.js";
import { blocksOf } from "../../support/doc-pages.js";
import { scratchFolder } from "../../support/scratch.js";
import { connectClient, overHttp, overStdio, startServer } from "./clients.js";

const page = readFileSync("docs/mcp.md", "utf8");

const [overStdioEntry, overHttpEntry] = blocksOf("docs/hosts.md")
  .filter(({ language }) => language === "json")
  .map(({ code }) => JSON.parse(code));

test("Cursor's entry starts a server", async () => {
  const { command, args } = overStdioEntry.mcpServers["memory-sync"];
  expect([command, args[0]]).toEqual(["memory-sync", "mcp"]);
  const flags = args.slice(1).map((word) => word.replace("/srv/fleet", scratchFolder()));
  const builder = await connectClient(overStdio(flags));
  expect((await builder("write", { key: "k", value: 1 })).json.revision).toBe(1);
});

test("Cursor's entry for a server reaches it", async () => {
  const { url, tokens } = await startServer(["builder"]);
  const Authorization = overHttpEntry.headers.Authorization.replace(/\$\{env:MEMORY_SYNC_TOKEN\}/, tokens.builder);
  const builder = await connectClient(overHttp(url + new URL(overHttpEntry.url).pathname, { Authorization }));
  expect((await builder("brief")).text).toContain("no tasks");
  expect(builder.client.getInstructions()).toContain('you are "builder"');
});

test("the page lists every tool, and says which only read", () => {
  const rows = [...page.matchAll(/^\| `(fleet_\w+)` .*\|( yes)? *\|$/gm)].map(([, name, yes]) => [name, Boolean(yes)]);
  expect(rows).toEqual(toolDefinitions.map(({ name, readOnly }) => [name, readOnly]));
});
