import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { blocksOf, docPages, installation, readPage } from "../support/doc-pages.js";

const run = promisify(execFile);

/** Checks a TypeScript example against the package's types, then runs it as Node 20 can. */
async function runTypeScript(file, place) {
  const types = ["--types", "node", "--typeRoots", resolve("node_modules/@types"), "--skipLibCheck"];
  const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "esnext", ...types];
  await run(process.execPath, [resolve("node_modules/typescript/bin/tsc"), ...flags, file], place);
  const output = { file: `${file}.mjs` };
  await build({ input: file, platform: "node", external: ["memory-sync"], transform: { target: "node20" }, output });
  await run(process.execPath, [output.file], place);
}

async function runBlock({ language, code }, place) {
  const file = join(place.cwd, language === "ts" ? "example.mts" : "example.mjs");
  if (language === "sh") return run("bash", ["-e", "-c", code], place);
  if (language === "json") return JSON.parse(code);
  expect(["js", "ts"], `A ${language || "bare"} block must name the test that runs it`).toContain(language);
  writeFileSync(file, code);
  return language === "ts" ? runTypeScript(file, place) : run(process.execPath, [file], place);
}

const anchorsOf = (page) =>
  [...readPage(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const examplesOf = (page) => blocksOf(page).filter(({ language }) => language !== "text");

test.each(docPages.filter((page) => examplesOf(page).length > 0))("the examples in %s run", async (page) => {
  const place = installation();
  for (const block of examplesOf(page)) {
    if (block.testedIn) expect(readPage(block.testedIn)).toContain(page.replace("docs/", ""));
    else {
      await runBlock(block, place).catch((error) => {
        throw new Error(`${block.code}\nfailed:\n${error.stdout ?? ""}${error.stderr ?? error.message}`);
      });
    }
  }
});

test.each(docPages)("the links in %s lead somewhere", (page) => {
  const prose = readPage(page)
    .replace(/^```.*?^```$/gms, "")
    .replace(/`[^`\n]*`/g, "");
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
