import type { ChangeView } from "../../fleet/change-feed.js";
import type { TaskView } from "../../fleet/tasks/task-view.js";
import type { Json } from "../../json/value.js";
import type { CallOptions } from "../../memory/calls/call.js";
import type { ReadValue } from "../../memory/keys/read-keys.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import type { RecordName, Records } from "../../schemas/records.js";
import type { Register, TypedRead, TypedWrite } from "./typed-records.js";
import type { Updater } from "./update.js";
import type { WatchOptions } from "./watch.js";

type Method<Name extends OperationName> =
  Record<never, never> extends InputOf<Name>
    ? (input?: InputOf<Name>, options?: CallOptions) => Promise<OutputOf<Name>>
    : (input: InputOf<Name>, options?: CallOptions) => Promise<OutputOf<Name>>;

/** One task that is named by `task_id` comes back as `task`. */
type OneOrMany<Name extends "task.cancel" | "task.retry"> = ((
  input: InputOf<Name> & { task_id: string; dry_run?: false },
  options?: CallOptions,
) => Promise<OutputOf<Name> & { task: TaskView }>) &
  Method<Name>;

type GroupOf<Name> = Name extends `${infer Group}.${string}` ? Group : never;

/** `write` is a method; `task.claim` is a method of `task`. */
type Methods = { [Name in Exclude<OperationName, `${string}.${string}`>]: Method<Name> } & {
  [Group in GroupOf<OperationName>]: {
    [Name in OperationName as Name extends `${Group}.${infer Verb}` ? Verb : never]: Method<Name>;
  };
};

export interface Envelope<Name extends string, Data> {
  type: Name;
  version: number | string;
  data: Data;
}

/** A built-in type's record, bare or enveloped; anything for another name. */
type ValueFor<Name> = Name extends RecordName ? Records[Name] | Envelope<Name, Records[Name]> : unknown;

type WriteInput<Name> = Omit<InputOf<"write">, "schema" | "value"> & { schema?: Name; value?: NoInfer<ValueFor<Name>> };

/** Every operation, as one agent. */
export interface AgentMemory extends Omit<Methods, "write" | "read" | "schema" | "task"> {
  task: Omit<Methods["task"], "cancel" | "retry"> & {
    cancel: OneOrMany<"task.cancel">;
    retry: OneOrMany<"task.retry">;
  };
  schema: Omit<Methods["schema"], "register"> & { register: Register };

  /** With what `schema.register` returned as `schema`, the value has that type and major. */
  write<Data>(input: TypedWrite<Data>, options?: CallOptions): Promise<OutputOf<"write">>;
  /** The type of `value` follows from the name in `schema`. */
  write<const Name extends string | undefined = undefined>(
    input: WriteInput<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<"write">>;

  read<Data>(input: TypedRead<Data>, options?: CallOptions): Promise<ReadValue<Data>>;
  read<Value = Json>(input: InputOf<"read">, options?: CallOptions): Promise<ReadValue<Value>>;

  /** Changes a value from its current one without losing anyone's write. `change` may run more than once. */
  update<Value = Json>(key: string, change: Updater<Value>): Promise<OutputOf<"write"> & { value: Value }>;

  /** Every change from now on, once and in order, until the memory is closed or the signal aborts. */
  watch(options?: WatchOptions): AsyncGenerator<ChangeView, void>;
}

/** An open store. Its own operations run with no agent named, and write as "operator". */
export interface Memory extends AgentMemory, AsyncDisposable {
  as(agent: string): AgentMemory;
  close(): Promise<void>;
}
