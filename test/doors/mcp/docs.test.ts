import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { toolDefinitions } from "../../../src/doors/tools/definitions.js";
import { scratchFolder } from "../../support/scratch.js";
import { connectClient, overHttp, overStdio, startServer } from "./clients.js";

const page = readFileSync("docs/mcp.md", "utf8");

test("each host's set-up starts a server", async () => {
  const commands = [...page.matchAll(/^(?:claude|codex) mcp add \S+ -- (.*)/gm)].map(([, line]) => line.split(" "));
  const { command, args } = JSON.parse(page.match(/```json\n(.*?)```/s)[1]).mcpServers["memory-sync"];
  expect(commands).toEqual([
    [command, ...args],
    [command, ...args],
  ]);
  expect([command, args[0]]).toEqual(["memory-sync", "mcp"]);
  const flags = args.slice(1).map((word) => word.replace("/srv/fleet", scratchFolder()));
  const builder = await connectClient(overStdio(flags));
  expect((await builder("write", { key: "k", value: 1 })).json.revision).toBe(1);
});

test("the set-up for a server reaches it", async () => {
  const [, path, name, value] = page.match(/--transport http \S+ http:\/\/[^/]+(\S+) --header "(\w+): (.*)"/);
  const { url, tokens } = await startServer(["builder"]);
  const builder = await connectClient(overHttp(url + path, { [name]: value.replace("TOKEN", tokens.builder) }));
  expect((await builder("brief")).text).toContain("no tasks");
  expect(builder.client.getInstructions()).toContain('you are "builder"');
});

test("the page lists every tool, and says which only read", () => {
  const rows = [...page.matchAll(/^\| `(fleet_\w+)` .*\|( yes)? *\|$/gm)].map(([, name, yes]) => [name, Boolean(yes)]);
  expect(rows).toEqual(toolDefinitions.map(({ name, readOnly }) => [name, readOnly]));
});
