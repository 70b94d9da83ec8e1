import { hrefWith, refine } from "../shell/route.js";

export function Tabs({ label, tabs }: { label: string; tabs: { label: string; href: string; isCurrent: boolean }[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.href} href={tab.href} aria-current={tab.isCurrent ? "true" : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}

interface FilterProps {
  /** The parameter in the address that it sets. */
  param: string;
  label: string;
  /** What it reads while it filters nothing. */
  any?: string;
  value: string | undefined;
  options: readonly string[];
  labelOf?: (option: string) => string;
}

export function Filter({
  param,
  label,
  any = `Any ${label.toLowerCase()}`,
  value,
  options,
  labelOf = String,
}: FilterProps) {
  return (
    <select aria-label={label} value={value ?? ""} onChange={(event) => refine({ [param]: event.currentTarget.value })}>
      <option value="">{any}</option>
      {[...new Set([...options, ...(value ? [value] : [])])].map((option) => (
        <option key={option} value={option}>
          {labelOf(option)}
        </option>
      ))}
    </select>
  );
}

/** Pages replace one another, so a view costs the same however far in it is. The browser's Back goes back one. */
export function Pager({ current, next }: { current: string | undefined; next: string | number | null }) {
  if (current === undefined && next === null) return null;
  return (
    <div class="pager">
      {current !== undefined && (
        <a class="button" href={hrefWith({})}>
          First page
        </a>
      )}
      {next !== null && (
        <a class="button" href={hrefWith({ cursor: String(next) })}>
          Next page
        </a>
      )}
    </div>
  );
}
