import { resolvePath } from "../config/config-file.js";
import { MemorySyncError } from "../errors.js";
import type { Call } from "../memory/calls/call.js";
import type { ExportStream } from "../memory/transfer/export-store.js";
import { Exported, Imported, Migration } from "../memory/transfer/results.js";
import type { Pieces } from "../text/lines.js";
import { name, operation } from "./operation.js";

type FileOr<Stream> = { file: string; stream?: undefined } | { stream: Stream; file?: undefined };

function chosen<Stream>({ file, stream }: FileOr<Stream>, methods: PropertyKey[]): string | Stream {
  if (file !== undefined && stream === undefined) return resolvePath(process.cwd(), file);
  if (file === undefined && methods.some((method) => typeof Object(stream)[method] === "function")) return stream;
  throw new MemorySyncError("usage", "Give either file, a path, or stream, a stream.");
}

export const transferOperations = {
  export: {
    summary: "Write the whole store as JSON Lines, from one snapshot, while agents go on writing.",
    access: "admin",
    local: true,
    input: {
      type: "object",
      properties: { file: name("Where to write it"), stream: { description: "A writable stream, in place of file" } },
    },
    output: Exported,
    async run(call: Call, input: FileOr<ExportStream>) {
      const { exportStore } = await import("../memory/transfer/export-store.js");
      return exportStore(call, chosen(input, ["end", "getWriter"]));
    },
  } as const,

  import: {
    summary: "Fill an empty store from an export. A bad or cut-off file imports nothing.",
    access: "admin",
    local: true,
    input: {
      type: "object",
      properties: { file: name("The export"), stream: { description: "A readable stream, in place of file" } },
    },
    output: Imported,
    async run(call: Call, input: FileOr<Pieces>) {
      const { importStore } = await import("../memory/transfer/import-store.js");
      return importStore(call, chosen(input, [Symbol.asyncIterator]));
    },
  } as const,

  migrate: operation({
    summary: "Move the store to another folder or backend. The old one stays as a backup that points to the new.",
    access: "admin",
    local: true,
    positional: ["to"],
    input: {
      type: "object",
      properties: {
        to: name("A folder, or a postgres:// URL"),
        to_backend: {
          type: "string",
          enum: ["file", "sqlite", "postgres"],
          description: "The new store's backend (default: sqlite for a folder)",
        },
      },
      required: ["to"],
    },
    output: Migration,
    async run(call, { to, to_backend }) {
      const { migrate } = await import("../memory/transfer/migrate.js");
      const { cacheIn, removeCacheFile } = await import("../search/cache-file.js");
      const migration = await migrate(call, to, to_backend);
      if (migration.from.backend !== "postgres") removeCacheFile(cacheIn(migration.from.location));
      return migration;
    },
  }),
};
