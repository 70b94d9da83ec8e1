import { flag, text } from "../../../operations/operation.js";

const taking = (placeholder: string, description: string) => ({ ...text(description), "x-placeholder": placeholder });

/** A call takes at most one of these. */
export const actionFields = {
  write: taking("AGENT:KEY:VALUE", "Write a value"),
  read: taking("AGENT:KEY", "Read a key, as that agent"),
  keys: taking("[AGENT]", "List keys, newest first"),
  count_by_agent: flag("Count each agent's keys"),
  stats: flag("Print statistics"),
  cleanup: flag("Remove expired keys"),
  compact: flag("Reclaim space in a SQLite store"),
  list_schemas: flag("List the record types"),
  migrate_to_sqlite: taking("DIR", "Move the file store in DIR to DIR_sqlite"),
  listen: taking("[PORT]", "Serve the store over HTTP"),
};

export const originalFields = {
  init: flag("Create the store"),
  ...actionFields,
  schema: taking("NAME", "With --write: the record type"),
  host: taking("HOST", "With --listen: the address"),
};
