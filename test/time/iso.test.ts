import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { formatTime, parseDeadline, parseTime } from "../../src/time/iso.js";

afterEach(() => vi.unstubAllEnvs());

test("an instant is written as Date writes it, and reads back", () => {
  const dates = fc.date({ min: new Date("0001-01-01"), max: new Date("9999-12-31"), noInvalidDate: true });
  fc.assert(
    fc.property(dates, (date) => {
      expect([formatTime(+date), parseTime(date.toISOString())]).toEqual([date.toISOString(), +date]);
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test("offsets apply, microseconds are kept, and no offset means local time", () => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  const read = (text) => formatTime(parseTime(text));
  expect(read("2027-01-02T12:00:00.123456-03:30")).toBe("2027-01-02T15:30:00.123456Z");
  expect(read("2027-01-02 12:00")).toBe("2027-01-02T03:00:00.000Z");
  expect(read("2027-01-02")).toBe("2027-01-01T15:00:00.000Z");
});

test("a timestamp is read only if that date and time exist", () => {
  const two = (max) => fc.nat(max).map((n) => String(n).padStart(2, "0"));
  fc.assert(
    fc.property(
      fc.integer({ min: 1899, max: 2101 }),
      two(14),
      two(99),
      two(26),
      two(62),
      (year, month, day, hour, minute) => {
        const text = `${year}-${month}-${day}T${hour}:${minute}:00.000Z`;
        const exists = new Date(text).toJSON() === text;
        expect(parseTime(text)).toBe(exists ? Date.parse(text) : undefined);
      },
    ),
    { seed: 4, numRuns: 3000 },
  );
  for (const text of ["", "next week", "01/02/2027", "2027-1-2", "2027-01-02T", "2027-01-02T12:00Z\n"]) {
    expect(parseTime(text)).toBeUndefined();
  }
});

test("a deadline with no time is the end of that local day, also on a day of 25 hours", () => {
  vi.stubEnv("TZ", "Europe/Berlin");
  const read = (text) => formatTime(parseDeadline(text));
  expect(read("2027-01-02")).toBe("2027-01-02T22:59:59.999Z");
  expect(read("2027-10-31")).toBe("2027-10-31T22:59:59.999Z");
  expect(read("2027-01-02T00:00")).toBe("2027-01-01T23:00:00.000Z");
  expect(parseDeadline("2027-02-30")).toBeUndefined();
});
