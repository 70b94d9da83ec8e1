import { Cell, useCell } from "../api/cell.js";

let clockOffset = 0;
const tick = new Cell(0);
setInterval(() => tick.set(tick.value + 1), 5000);

/** Leases follow the store's clock, which may not be this machine's. */
export function setClock(storeTime: string): void {
  clockOffset = Date.parse(storeTime) - Date.now();
}

const units = [
  ["y", 365 * 86_400],
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
] as const;

export function duration(seconds: number): string {
  // "1h" would be too rough for recent work, which is most of what is on screen.
  if (seconds > 3600 && seconds < 6 * 3600 && seconds % 3600 >= 60) {
    return `${Math.floor(seconds / 3600)}h ${duration(seconds % 3600)}`;
  }
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

const fullFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const fullTime = (time: string): string => fullFormat.format(Date.parse(time));

const instant = /\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/gi;

/** For the fleet's own sentences. An agent's text stays as it was written. */
export const withLocalTimes = (sentence: string): string =>
  sentence.replace(instant, (time) => (Number.isNaN(Date.parse(time)) ? time : fullTime(time)));

export function Ago({ time }: { time: string }) {
  useCell(tick);
  const seconds = (Date.now() + clockOffset - Date.parse(time)) / 1000;
  // A deadline is kept as it was typed. Without an offset it is in its writer's time zone, which is not known here.
  if (Number.isNaN(seconds) || !/(Z|[+-]\d\d:\d\d)$/i.test(time)) return <span>{time}</span>;
  const relative = seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
  return (
    <time dateTime={time} title={fullTime(time)}>
      {Math.abs(seconds) < 5 ? "just now" : relative}
    </time>
  );
}
