const outcomes = {
  invalid: { exit: 1, http: 422 },
  usage: { exit: 2, http: 400 },
  not_found: { exit: 3, http: 404 },
  conflict: { exit: 4, http: 409 },
  forbidden: { exit: 5, http: 403 },
  too_large: { exit: 1, http: 413 },
  unavailable: { exit: 6, http: 503 },
  corrupt: { exit: 6, http: 500 },
  /** A bug in memory-sync itself. */
  internal: { exit: 6, http: 500 },
} as const;

export type ErrorCode = keyof typeof outcomes;

/** One problem with one field, with enough in it to fix the field in one try. */
export interface Issue {
  /** As in `data.findings[0].severity`; empty for the value as a whole. */
  path: string;
  /** A whole sentence that includes the path and the other fields. */
  message: string;
  expected?: string;
  received?: string;
  /** The nearest valid spelling. */
  suggestion?: string;
}

/** A call that would help. Each door words it in its own way: as a command, a tool call or a button. */
export interface NextStep {
  operation: string;
  input?: Record<string, string | number | boolean>;
}

export interface ErrorDetails {
  issues?: Issue[];
  /** Which of the code's causes this is, for programs. */
  reason?: string;
  next?: NextStep[];
  /** The nearest valid spelling of a name. */
  suggestion?: string;
  /** When what was asked for becomes possible, if only time stands in the way. */
  available_at?: string;
  /** On a revision conflict: the key's revision now, 0 when it is absent. */
  current_revision?: number;
  /** On a trimmed cursor: the oldest cursor that still works. */
  oldest_cursor?: number;
  /** On a migrated store: where its data went. */
  moved_to?: string;
}

export interface ErrorBody extends ErrorDetails {
  code: ErrorCode;
  message: string;
}

/** The one error class. `code` is stable; `message` says what to do next. */
export class MemorySyncError extends Error {
  override readonly name = "MemorySyncError";
  readonly code: ErrorCode;
  readonly details: ErrorDetails;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.details = details;
  }

  get issues(): Issue[] {
    return this.details.issues ?? [];
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, ...this.details };
  }
}

export const errorCodes = Object.keys(outcomes) as ErrorCode[];
export const exitCodeOf = (code: ErrorCode): number => outcomes[code].exit;
export const httpStatusOf = (code: ErrorCode): number => outcomes[code].http;

export function hasCode(error: unknown, code: ErrorCode): error is MemorySyncError {
  return error instanceof MemorySyncError && error.code === code;
}

/** For work on the side of a read, which must go on where the store cannot be written. */
export function unlessUnavailable(error: unknown): undefined {
  if (!hasCode(error, "unavailable")) throw error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Input is checked, and damaged entries are named where they are parsed, so these can only be our own mistakes. */
export const isBug = (error: unknown): error is Error =>
  error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;

export function internalError(cause: Error): MemorySyncError {
  const message = `memory-sync met a fault of its own (${cause.message}). Please report it.`;
  return new MemorySyncError("internal", message, {}, { cause });
}

export function damagedEntry(what: string, cause?: unknown): MemorySyncError {
  const message = `The store holds ${what} that cannot be read. If it was damaged or edited by hand, restore it from a backup.`;
  return new MemorySyncError("corrupt", message, {}, { cause });
}

/** For front doors, which must answer with a code whatever was thrown. */
export function asMemorySyncError(error: unknown): MemorySyncError {
  if (error instanceof MemorySyncError) return error;
  if (isBug(error)) return internalError(error);
  return new MemorySyncError("unavailable", messageOf(error), {}, { cause: error });
}

export function invalid(subject: string, issues: Issue[]): MemorySyncError {
  const lines = issues.map((issue) => `\n  - ${issue.message}`).join("");
  return new MemorySyncError("invalid", `${subject}:${lines}`, { issues });
}
