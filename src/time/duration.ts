const secondsIn = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** The seconds in `90`, `90s`, `30m`, `2h` or `7d`. Undefined for any other text. */
export function secondsOf(text: string): number | undefined {
  const [, amount, unit = "s"] = /^(\d+(?:\.\d+)?|\.\d+)(ms|[smhdw])?$/.exec(text) ?? [];
  return amount === undefined ? undefined : Number(amount) * secondsIn[unit as keyof typeof secondsIn];
}
