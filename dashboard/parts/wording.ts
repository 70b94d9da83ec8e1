const numberFormat = new Intl.NumberFormat("en");

export const formatCount = (count: number): string => numberFormat.format(count);

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

/** `pass_with_warnings` as "Pass with warnings". */
export const labelOf = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** Down, so that nothing seems to reach a mark that it misses. 0.29 * 100 falls a hair short of 29, hence the nudge. */
export const wholePercent = (percent: number): number => Math.floor(percent + 1e-9);

export const atLeast = (count: number, more: boolean | undefined): string => formatCount(count) + (more ? "+" : "");

const dollarFormat = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
export const formatDollars = (amount: number): string =>
  amount > 0 && amount < 0.01 ? "under $0.01" : dollarFormat.format(amount);

export const spendingInWords = ({ tokens, cost_usd }: { tokens: number; cost_usd: number }): string =>
  counted(tokens, "token") + (cost_usd > 0 ? ` · ${formatDollars(cost_usd)}` : "");
