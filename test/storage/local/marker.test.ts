import fs, { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Marker } from "../../../src/storage/local/marker.js";
import { processScope } from "../../../src/storage/local/processes.js";
import { scratchFolder } from "../../support/scratch.js";

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function markerAt(path = join(scratchFolder(), "marker")) {
  const marker = new Marker(path);
  onTestFinished(() => marker.close());
  return marker;
}

test("more writers than there are slots take the lock one at a time", () => {
  const { path } = markerAt();
  const markers = Array.from({ length: 150 }, () => markerAt(path));
  vi.useFakeTimers();
  for (const [at, marker] of [...markers, ...markers].entries()) {
    marker.take();
    expect(() => markers[(at + 149) % 150].take()).toThrow(expect.objectContaining({ holder: process.pid }));
    marker.release();
    vi.advanceTimersByTime(1);
  }
});

test.each([1, 2])("of two who choose one slot, one gets through, when the other comes before write %i", (stalledAt) => {
  const slow = markerAt();
  const fast = markerAt(slow.path);
  writeFileSync(slow.path, Buffer.alloc(4096));
  let draws = 0;
  vi.spyOn(Math, "random").mockImplementation(() => ++draws * 1e-4);
  const { writeSync } = fs;
  let writes = 0;
  vi.spyOn(fs, "writeSync").mockImplementation((...values) => {
    if (++writes === stalledAt) fast.take();
    return writeSync(...values);
  });
  expect(() => slow.take()).toThrow("locked");
  expect(() => slow.take()).toThrow("locked");
  expect([slow.isHeld, fast.isHeld]).toEqual([false, true]);
  fast.release();
  slow.take();
  expect(() => fast.take()).toThrow("locked");
});

test("a flag that came in a copy of the folder keeps nobody out", () => {
  const [holder, copy] = [markerAt(), markerAt()];
  holder.take();
  copyFileSync(holder.path, copy.path);
  expect(() => copy.take()).not.toThrow();
});

test("the flag of a process in another container lasts ten seconds, or while it is renewed", () => {
  vi.useFakeTimers();
  const holder = markerAt();
  const waiter = markerAt(holder.path);
  holder.take();
  holder.renewUntilReleased();
  const scope = processScope();
  writeFileSync(holder.path, readFileSync(holder.path, "latin1").replace(scope, "x".repeat(scope.length)));
  vi.advanceTimersByTime(60_000);
  expect(() => waiter.take()).toThrow("locked");
  vi.setSystemTime(Date.now() + 9000);
  expect(() => waiter.take()).toThrow("locked");
  vi.setSystemTime(Date.now() + 1000);
  expect(() => waiter.take()).not.toThrow();
});
