import { join } from "node:path";
import type { Driver, LocalLocation } from "../backend.js";
import { localError } from "../local/local-errors.js";
import { retryWhileBusy } from "../local/lock-wait.js";
import { behindLinks } from "../local/store-folder.js";
import { STORE_FILES } from "../location.js";
import { SqliteBackend } from "./sqlite-backend.js";
import { StoreHandle } from "./store-handle.js";

export const driver: Driver<LocalLocation> = {
  async open(location, options, create) {
    const file = join(location.path, STORE_FILES.sqlite);
    let opening: StoreHandle | undefined;
    try {
      const handle = new StoreHandle(behindLinks(file), options);
      opening = handle;
      const found = await retryWhileBusy(handle.file, () => handle.open(create));
      if (found) return new SqliteBackend(handle, options);
      handle.close();
      return undefined;
    } catch (error) {
      opening?.close();
      throw localError(error, file);
    }
  },
};
