import { damagedEntry, internalError, isBug, MemorySyncError } from "../errors.js";
import { accessLevels, type Call } from "../memory/calls/call.js";
import { checkAgentName } from "../memory/keys/names.js";
import { checkInput } from "../schemas/check-input.js";
import { loaded, loadOperation } from "./lookup.js";
import type { OperationName, OutputOf } from "./table.js";

/** The one way in: every door's call is checked for access and shape here, and then handled. */
export async function execute<Name extends OperationName>(
  name: Name,
  input: unknown,
  call: Call,
): Promise<OutputOf<Name>> {
  const operation = loaded[name] ?? (await loadOperation(name));
  const { engine, caller } = call;
  if (caller.access !== "admin" && accessLevels.indexOf(caller.access) < accessLevels.indexOf(operation.access)) {
    const message = `${name} needs ${operation.access} access, and this caller has ${caller.access} access.`;
    throw new MemorySyncError("forbidden", message);
  }
  if (caller.agent !== undefined) checkAgentName(caller.agent);
  engine.enter();
  try {
    const refusal = operation.checksOwnInput ? undefined : checkInput(name, operation.input, input);
    if (refusal) await refusal;
    // Handlers read their input after awaits, by when a caller may be using the object for its next call.
    const own = operation.checksOwnInput ? input : { ...(input as object) };
    return (await operation.run(call, own as never)) as OutputOf<Name>;
  } catch (error) {
    if (error === call.signal?.reason) throw error;
    // Callers' JSON has errors of its own, so this came from parsing an entry.
    if (error instanceof SyntaxError) throw damagedEntry("an entry", error);
    throw isBug(error) ? internalError(error) : error;
  } finally {
    engine.leave();
  }
}
