import { expect, onTestFinished, test, vi } from "vitest";
import { Rest } from "../../../src/doors/worker/rest.js";

function fresh() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const rest = new Rest();
  return { rest, sleepItOff: () => vi.setSystemTime(rest.until) };
}

test("rests grow from 10 seconds to at most 15 minutes, and start again after a run that works", () => {
  const { rest, sleepItOff } = fresh();
  const lengths = Array.from({ length: 12 }, () => {
    rest.begin("429");
    const { leftMs } = rest;
    sleepItOff();
    return leftMs;
  });
  expect(lengths[0]).toBe(10_000);
  expect(lengths[3]).toBeGreaterThanOrEqual(40_000);
  expect(lengths[11]).toBeGreaterThanOrEqual(450_000);
  expect(Math.max(...lengths)).toBeLessThanOrEqual(900_000);
  rest.worked();
  rest.begin("429");
  expect(rest.leftMs).toBe(10_000);
});

test("runs that meet one outage share one rest, which a provider's own word can lengthen", () => {
  const { rest } = fresh();
  for (let run = 0; run < 8; run++) rest.begin("429");
  rest.worked();
  expect([rest.leftMs, rest.rests]).toEqual([10_000, 1]);
  rest.begin("Try again in five minutes", 300_000);
  expect(rest.leftMs).toBe(300_000);
});

test("errors rest an agent only when three come in a row", () => {
  const { rest } = fresh();
  for (const step of ["failed", "failed", "worked", "failed", "failed"]) rest[step]("exit 1");
  expect(rest.leftMs).toBe(0);
  rest.failed("exit 1");
  expect(rest.leftMs).toBe(10_000);
});
