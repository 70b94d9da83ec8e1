export type { AgentMemory, Envelope, Memory } from "./doors/library/api.js";
export type { OpenOptions } from "./doors/library/connect.js";
export { openMemory } from "./doors/library/open-memory.js";
export type { RegisteredType } from "./doors/library/typed-records.js";
export type { WatchOptions } from "./doors/library/watch.js";
export { type ErrorCode, type Issue, MemorySyncError } from "./errors.js";
export type { ChangeView as Change } from "./fleet/change-feed.js";
export type { Message } from "./fleet/mail/message.js";
export type { TaskState } from "./fleet/tasks/task.js";
export type { TimelineEvent } from "./fleet/tasks/task-event.js";
export type { TaskView as Task } from "./fleet/tasks/task-view.js";
export type { Json } from "./json/value.js";
export type { CallOptions } from "./memory/calls/call.js";
export type { InputOf, OperationName, OutputOf } from "./operations/table.js";
export type {
  AuditReport,
  BuilderOutput,
  CoordinationMessage,
  RecordName,
  Records,
  ResearchFinding,
  StatusUpdate,
  TaskAssignment,
} from "./schemas/records.js";
