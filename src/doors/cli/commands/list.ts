import type { CommandList } from "../command.js";

/**
 * Hand-written commands. One with an operation's name replaces the command that is derived from that operation.
 * Those that serve or start programs are listed in main.ts, to keep them out of hosts that embed the rest.
 */
export const handWritten: CommandList = {
  write: () => import("./write.js"),
  read: () => import("./read.js"),
  brief: () => import("./brief.js"),
  watch: () => import("./watch.js"),
  validate: () => import("./validate.js"),
  export: () => import("./export.js"),
  import: () => import("./import.js"),
  migrate: () => import("./migrate.js"),
  "task.log": () => import("./task-log.js"),
  "schema.show": () => import("./schema-show.js"),
};
