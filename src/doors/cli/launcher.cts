#!/usr/bin/env node
// The executable. It loads the bundle of main.ts with the bytecode that the build saved, because compiling is most
// of what a short command spends. On another Node than the one that built it, it compiles as usual.
const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
const { Script } = process.getBuiltinModule("node:vm");

const bytecodeFolder = `${__dirname}/bytecode-${process.version}-${process.platform}-${process.arch}`;
const loaded = new Map<string, { exports: unknown; script: import("node:vm").Script }>();

/** The bundle's chunks are all in this folder. Anything else is Node's to load. */
function load(id: string): unknown {
  if (!id.startsWith("./")) return require(id);
  const name = id.slice(2);
  let chunk = loaded.get(name);
  if (!chunk) {
    const [filename, bytecode] = [`${__dirname}/${name}`, `${bytecodeFolder}/${name}.bin`];
    const script = new Script(readFileSync(filename, "utf8"), {
      filename,
      cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
    });
    chunk = { exports: {}, script };
    loaded.set(name, chunk);
    script.runInThisContext()(chunk.exports, load, chunk, filename, __dirname);
  }
  return chunk.exports;
}

module.exports = { bytecodeFolder, loaded };
load("./main.cjs");
