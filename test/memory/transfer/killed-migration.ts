// Migrates, and is killed as soon as either the seal or the load has been committed.
import { openMemory } from "../../../src/index.js";
import { FileBackend } from "../../../src/storage/file/file-backend.js";
import { PostgresBackend } from "../../../src/storage/postgres/postgres-backend.js";
import { SqliteBackend } from "../../../src/storage/sqlite/sqlite-backend.js";

for (const { prototype } of [FileBackend, SqliteBackend, PostgresBackend]) {
  const { seal, load } = prototype;
  const die = () => process.kill(process.pid, "SIGKILL");
  prototype.seal = function (target, copy) {
    return seal.call(this, target, copy).then(die);
  };
  prototype.load = function (snapshot, verify) {
    // The pause lets a seal that has just been committed come first.
    return load.call(this, snapshot, (loaded) => verify(loaded).then(() => new Promise(setImmediate))).then(die);
  };
}

const [source, input] = JSON.parse(process.argv[2]);
await (await openMemory(source)).migrate(input);
