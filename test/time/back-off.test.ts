import { expect, test } from "vitest";
import { backOff, backOffMs } from "../../src/time/back-off.js";

test.each([
  [1, 10],
  [2, 20],
  [4, 80],
  [5, 100],
  [5000, 100],
])("after %i failures the delay varies between half of %i ms and all of it", (failures, most) => {
  const delays = Array.from({ length: 200 }, () => backOffMs(failures, { firstMs: 10, longestMs: 100 }));
  expect(Math.min(...delays)).toBeGreaterThanOrEqual(most / 2);
  expect(Math.max(...delays)).toBeLessThanOrEqual(most);
  expect(new Set(delays).size).toBeGreaterThan(1);
});

test("a signal ends the wait without an error", async () => {
  const stop = new AbortController();
  const waiting = backOff(1, { firstMs: 3_600_000, longestMs: 3_600_000 }, stop.signal);
  stop.abort();
  await expect(waiting).resolves.toBeUndefined();
});
