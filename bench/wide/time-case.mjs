import { operationOf } from "./cases.mjs";

/** Runs a case once through a door, and gives the milliseconds of its one timed call. */
export async function timeCase(name, run, door, scene) {
  let ms;
  const timed = async (input, otherPlace, agent) => {
    const start = performance.now();
    try {
      await door.call(operationOf(name), input, otherPlace, agent);
    } finally {
      ms = performance.now() - start;
    }
  };
  await run({ ...scene, timed });
  return ms;
}
