import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { buildCommand } from "./build-command.mjs";
import { buildDashboard } from "./build-dashboard.mjs";
import { shared } from "./bundling.mjs";
import { licensesOf } from "./licenses.mjs";
import { precompile } from "./precompile.mjs";

rmSync("dist", { recursive: true, force: true });
const { recordSchemas } = await precompile(shared);

// Node takes half a millisecond for each module, so what every program needs is one.
const codeSplitting = { groups: [{ name: "core", tags: ["$initial"] }] };
const library = await build({
  ...shared,
  input: "src/index.ts",
  output: { dir: "dist/library", format: "esm", codeSplitting },
});

const command = await buildCommand();
writeFileSync("dist/licenses.txt", licensesOf([...library.output, ...command.output]));

await buildDashboard();

mkdirSync("dist/schemas");
for (const [name, schema] of Object.entries(recordSchemas)) {
  const document = { $schema: "https://json-schema.org/draft/2020-12/schema", title: name, ...schema };
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(document, null, 2)}\n`);
}

// `npm run typecheck` checks the types; this only writes them out.
const declarations = "--noEmit false --noCheck --declaration --emitDeclarationOnly --outDir dist/types".split(" ");
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...declarations], { stdio: "inherit" });
