import { join } from "node:path";
import type { Driver, LocalLocation } from "../backend.js";
import { localError } from "../local/local-errors.js";
import { retryWhileBusy } from "../local/lock-wait.js";
import { STORE_FILES } from "../location.js";
import { SqliteBackend } from "./sqlite-backend.js";
import { StoreHandle } from "./store-handle.js";

export const driver: Driver<LocalLocation> = {
  async open(location, options, create) {
    const handle = new StoreHandle(join(location.path, STORE_FILES.sqlite), options);
    try {
      const found = await retryWhileBusy(handle.file, () => handle.open(create));
      return found ? new SqliteBackend(handle, options) : undefined;
    } catch (error) {
      handle.close();
      throw localError(error, handle.file);
    }
  },
};
