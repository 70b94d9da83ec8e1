import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../support/scratch.js";
import { newPlace } from "../conformance/store-under-test.js";

/** A place for a file store, with what a person at that folder could do. */
export async function filePlace(settings = {}, folder = scratchFolder()) {
  const place = await newPlace({ name: "file", fresh: () => ({ backend: "file", path: folder }) }, settings);
  const file = join(folder, "shared_data.json");
  const text = () => readFileSync(file, "utf8");
  return {
    ...place,
    folder,
    file,
    lock: join(folder, ".lock"),
    text,
    data: () => JSON.parse(text()),
    files: () =>
      readdirSync(folder)
        .filter((name) => name !== ".gitignore")
        .sort(),
    /** Saves in place, as most editors and scripts do. */
    editText: (change) => writeFileSync(file, change(text())),
    editData(change) {
      const data = JSON.parse(text());
      change(data);
      writeFileSync(file, JSON.stringify(data, null, 2));
    },
  };
}

export async function fileStore(settings, folder) {
  const place = await filePlace(settings, folder);
  return { ...place, store: await place.open() };
}

export const RECORDED = "test/fixtures/original/file-store";

export function recordedFolder() {
  const folder = scratchFolder();
  cpSync(`${RECORDED}/shared_memory`, folder, { recursive: true });
  return folder;
}

export const FILES_AT_REST = [".memory-sync.lock", ".memory-sync.marker", ".memory-sync.spare", "shared_data.json"];
