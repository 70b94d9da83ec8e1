import * as out from "../../schemas/output.js";
import type { Location } from "../../storage/backend.js";
import { describeLocation } from "../../storage/location.js";

export const Place = out.object({ backend: out.literal("file", "sqlite", "postgres"), location: out.string });

export const placeOf = (where: Location) => ({ backend: where.backend, location: describeLocation(where) });

/** `keys` are the live ones as of `revision`. */
const Copied = out.object({ keys: out.integer, changes: out.integer, revision: out.integer });

export const Exported = out.extend(Copied, { from: Place, file: out.nullable(out.string) });
export type Exported = out.Type<typeof Exported>;

/** `changes_trimmed` are the oldest changes, which a file store's short log has no room for. */
const Loaded = out.extend(Copied, { changes_trimmed: out.integer });
export type Loaded = out.Type<typeof Loaded>;

export const Imported = out.extend(Loaded, { to: Place });
export const Migration = out.extend(Imported, { from: Place });
export type Migration = out.Type<typeof Migration>;
