import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { allowSkip } from "./test-database.js";

/** A program of the environment that .ci/run makes from requirements.txt. */
export const pythonProgram = (name) => resolve(import.meta.dirname, "../../.cache/python/bin", name);

export const hasPythonPackages = existsSync(pythonProgram("schemathesis"));
if (!hasPythonPackages) allowSkip("The Python packages of test/support/requirements.txt are not in .cache/python.");
