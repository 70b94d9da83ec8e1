import { isObject, setField } from "../../json/value.js";

/** JSON Merge Patch (RFC 7386), with `__proto__` as an ordinary field. Changes neither argument. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = isObject(target) ? { ...target } : {};
  for (const [name, change] of Object.entries(patch)) {
    if (change === null) delete merged[name];
    else if (change !== undefined) {
      setField(merged, name, mergePatch(Object.hasOwn(merged, name) ? merged[name] : undefined, change));
    }
  }
  return merged;
}
