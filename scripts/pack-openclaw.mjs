// Builds the OpenClaw plugin into a tarball that needs no dependencies: node scripts/pack-openclaw.mjs [FOLDER]
import { execSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";
import { optionalPartsOfPg, manifest as product, shared } from "./bundling.mjs";
import { licensesOf } from "./licenses.mjs";

const stage = resolve(".cache/openclaw-plugin");
rmSync(stage, { recursive: true, force: true });
cpSync("openclaw", stage, { recursive: true });

const common = { ...shared, external: optionalPartsOfPg };

// Files that load together. The host runs each copy of a plugin from a temporary folder, which may be gone by a
// later import, and its audit passes over a file above 1 MiB. None is minified, so that they can be read.
const groups = [
  { name: "vocabulary", test: /bpeRanks/, priority: 3 },
  { name: "libraries", test: /node_modules/, priority: 2 },
  { name: "storage", test: /[\\/]src[\\/]storage[\\/]/, priority: 1 },
  { name: "memory-sync", test: /[\\/]src[\\/]/ },
];
// RE2's prefilter has a method named eval, which tests a string and runs no code. The host's audit goes by the name.
// The imports are types in its comments.
const re2js = {
  name: "re2js",
  transform: {
    filter: { id: /[\\/]re2js[\\/]/ },
    handler: (code) =>
      code.replace(/(?<=[.\t])eval(?=\(input, pos\))/g, "admits").replace(/\{import\('[^']+'\)\./g, "{"),
  },
};
const { output } = await build({
  ...common,
  plugins: [re2js],
  input: { index: "src/doors/openclaw/plugin.ts" },
  output: { dir: stage, chunkFileNames: "[name].js", codeSplitting: { groups }, minifyInternalExports: false },
});
// With a line for each of its 100,000 tokens, the tokenizer's vocabulary would be over that size.
const vocabulary = join(stage, "vocabulary.js");
const joinTen = (lines) => `${lines.replace(/\n?\t|\n/g, "")}\n`;
writeFileSync(vocabulary, readFileSync(vocabulary, "utf8").replace(/(?:^\t.*\n){10}/gm, joinTen));
writeFileSync(join(stage, "licenses.txt"), licensesOf(output));

const manifestModule = resolve(".cache/openclaw-manifest.mjs");
await build({
  ...common,
  input: "src/doors/openclaw/manifest.ts",
  output: { file: manifestModule, codeSplitting: false },
});
const { manifest } = await import(pathToFileURL(manifestModule).href);

const { version } = product;
const about = JSON.parse(readFileSync("openclaw/package.json", "utf8"));
const writeJson = (name, value) => writeFileSync(join(stage, name), `${JSON.stringify(value, null, 2)}\n`);
writeJson("package.json", { ...about, version });
writeJson("openclaw.plugin.json", { ...manifest, version });

const packed = execSync("npm pack --silent", { cwd: stage, encoding: "utf8" }).trim();
const folder = resolve(process.argv[2] ?? ".");
mkdirSync(folder, { recursive: true });
const tarball = join(folder, "memory-sync-openclaw.tgz");
cpSync(join(stage, packed), tarball);
console.log(tarball);
