import type { LandingEvent } from "../worker/git/lander.js";
import type { WorkEvent } from "../worker/work-options.js";

/** `seconds` is the time until it is restarted. */
type Crash = { event: "crashed"; seconds: number; message: string };

export type AgentEvent = { agent: string } & (WorkEvent | LandingEvent | Crash);
