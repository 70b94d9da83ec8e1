import { join } from "node:path";
import { DEFAULT_FOLDER } from "../../config/config-file.js";
import { storesIn } from "../../config/find-store.js";
import type { Engine } from "../../memory/calls/engine.js";
import { describeLocation } from "../../storage/location.js";
import { shellWords } from "../../text/shell-words.js";

/** A wrong path or backend reads as an empty store, so say which one is missing and which others are near. */
export function describeMissingStore({ store }: Engine, cwd: string, said: string): string {
  if (store.exists) return "";
  const { location } = store;
  const path = location.backend === "postgres" ? undefined : location.path;
  if (path !== undefined && storesIn(path).some((backend) => backend === location.backend)) return "";
  const usual = join(cwd, DEFAULT_FOLDER);
  const near =
    path === undefined ? [] : [path, `${path}_sqlite`, path.replace(/_sqlite$/, ""), join(path, DEFAULT_FOLDER)];
  const others = [...new Set([...near, usual, `${usual}_sqlite`])].flatMap((folder) =>
    storesIn(folder).map(
      (backend) => `Another store is there with ${shellWords(["--backend", backend, "--path", folder])}`,
    ),
  );
  const missing = `There is no ${location.backend} store at ${describeLocation(location)}.`;
  return [...(said.includes(missing) ? [] : [missing]), ...others].join("\n  ");
}
