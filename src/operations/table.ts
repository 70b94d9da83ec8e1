import { agentOperations } from "./agents.js";
import { briefOperations } from "./brief.js";
import { changeOperations } from "./changes.js";
import { controlOperations } from "./controls.js";
import { doctorOperations } from "./doctor.js";
import { findingOperations } from "./findings.js";
import { keyOperations } from "./keys.js";
import { logOperations } from "./logs.js";
import { loaded } from "./lookup.js";
import { mailOperations } from "./mail.js";
import type { Operation } from "./operation.js";
import { overviewOperations } from "./overviews.js";
import { schemaOperations } from "./schemas.js";
import { searchOperations } from "./search.js";
import { taskAttemptOperations } from "./task-attempts.js";
import { taskRecordOperations } from "./task-records.js";
import { taskOperations } from "./tasks.js";
import { threadOperations } from "./threads.js";
import { tokenOperations } from "./tokens.js";
import { transferOperations } from "./transfer.js";
import { upkeepOperations } from "./upkeep.js";

/** Every operation. The library, the command and the REST routes are derived from this; the tools choose from it. */
export const operations = {
  ...keyOperations,
  ...changeOperations,
  ...taskRecordOperations,
  ...taskAttemptOperations,
  ...taskOperations,
  ...logOperations,
  ...controlOperations,
  ...mailOperations,
  ...threadOperations,
  ...findingOperations,
  ...briefOperations,
  ...searchOperations,
  ...overviewOperations,
  ...agentOperations,
  ...schemaOperations,
  ...upkeepOperations,
  ...tokenOperations,
  ...transferOperations,
  ...doctorOperations,
};

Object.assign(loaded, operations);

export type OperationName = keyof typeof operations;
export type InputOf<Name extends OperationName> = Parameters<(typeof operations)[Name]["run"]>[1];
export type OutputOf<Name extends OperationName> = Awaited<ReturnType<(typeof operations)[Name]["run"]>>;

export const operationList = Object.entries(operations) as [OperationName, Operation][];

export const isOperationName = (name: string): name is OperationName => Object.hasOwn(operations, name);
