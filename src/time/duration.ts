const secondsIn = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** The seconds in `90`, `90s`, `30m`, `2h` or `7d`. Undefined for any other text. */
export function secondsOf(text: string): number | undefined {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?|\.\d+)(ms|[smhdw])?$/.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * secondsIn[unit as keyof typeof secondsIn];
}

/** The time that is `10m` or `2h` from now. Any other text, a bare number too, stays as it is. */
export function timeFromNow(text: string): string {
  const time = Date.now() + 1000 * ((/[a-z]$/.test(text) ? secondsOf(text) : undefined) ?? Number.NaN);
  return new Date(time).toJSON() ?? text;
}
