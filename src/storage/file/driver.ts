import type { Driver, LocalLocation } from "../backend.js";
import { localError } from "../local/local-errors.js";
import { makeStoreFolder } from "../local/store-folder.js";
import { DocumentFile } from "./document-file.js";
import { FileBackend } from "./file-backend.js";

export const driver: Driver<LocalLocation> = {
  async open({ path }, options, create) {
    const store = new DocumentFile(path, options);
    try {
      if (!store.file.stat()) {
        if (!create) return undefined;
        makeStoreFolder(path);
        await store.create();
      }
      await store.read();
      return new FileBackend(store, options);
    } catch (error) {
      await store.close();
      throw localError(error, store.file.path);
    }
  },
};
