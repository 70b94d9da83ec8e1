import type { FindOptions } from "../../config/find-store.js";
import type { Location } from "../../storage/backend.js";
import type { OpenOptions } from "../library/connect.js";
import type { GlobalFlags } from "./parse/global-flags.js";
import type { Terminal } from "./terminal.js";

/** What is known about one run of a command, for the code that words its output. */
export interface CommandContext {
  readonly terminal: Terminal;
  readonly flags: GlobalFlags;
  readonly agent: string | undefined;
  readonly program: string;
  readonly openOptions: OpenOptions;
  readonly findOptions: FindOptions;
  readonly location: Location | undefined;
  notice(message: string): void;
}
