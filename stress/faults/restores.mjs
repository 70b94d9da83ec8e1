// The last part of a round on a local store: a backup is put in its place, again and again, under running processes.
import { cpSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { openMemory } from "memory-sync";
import { Actors } from "./actors.mjs";
import { readHistory } from "./history.mjs";
import { Server } from "./server.mjs";

const RESTORES = 4;

async function chainIn(store) {
  const memory = await openMemory({ ...store, onNotice() {} });
  const values = [];
  for (let page = { more: true }; page.more; ) {
    page = await memory.changes({ after: page.cursor, prefix: "chain" });
    values.push(...page.changes.map(({ value }) => value));
  }
  await memory.close();
  return values;
}

/** Call it with the store closed. It works on a copy, since the small disk has no room for backups. */
export async function playRestores(closed, { folder: roundFolder, seed, plant }, cleanUps) {
  const folder = join(roundFolder, "restores");
  const at = (name) => ({ ...closed, path: join(folder, name) });
  const putBack = (name) => cpSync(closed.path, at(name).path, { recursive: true });
  mkdirSync(folder);
  putBack("store");
  const server = new Server(at("store"), folder);
  const actors = new Actors({ folder, seed, plant }, "chain-actor.mjs");
  const stop = () => Promise.all([actors.killAll(), server.stop()]);
  cleanUps.push(stop);
  await server.start();
  for (const store of [at("store"), at("store"), { url: server.url }]) actors.start(store);
  const someWrites = () => {
    const before = actors.timesSaid("wrote");
    return actors.until("writes to go on", () => actors.timesSaid("wrote") > before + 15);
  };
  await actors.until("every actor to write", () => actors.those("wrote").length === 3);
  const names = ["store"];
  for (let count = 0; count < RESTORES; count++) {
    await someWrites();
    putBack("next");
    renameSync(at("store").path, at(names[names.push(`lost-${count}`) - 1]).path);
    renameSync(at("next").path, at("store").path);
  }
  await someWrites();
  await stop();
  const chains = [];
  for (const name of names) chains.push(await chainIn(at(name)));
  return {
    ...readHistory(folder),
    chains,
    count: RESTORES,
    notices: actors.timesSaid("notice"),
    mishaps: actors.mishaps,
  };
}
