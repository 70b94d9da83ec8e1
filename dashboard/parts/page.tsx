import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { lastAddressOf, markReturn } from "../shell/places.js";

interface PageProps {
  title: string;
  summary?: ComponentChildren;
  /** Leads to whichever of these views was left last, as it was left. */
  back?: { views: readonly string[]; label: string };
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, summary, back, actions, children }: PageProps) {
  useLayoutEffect(() => {
    document.title = `${title} · memory-sync`;
    return () => {
      document.title = "memory-sync";
    };
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          {back && (
            <a class="back" href={lastAddressOf(back.views)} onClick={markReturn}>
              <ChevronLeft />
              {back.label}
            </a>
          )}
          <h1>{title}</h1>
          {summary && <div class="summary">{summary}</div>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export function Panel(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="panel" aria-label={props.title}>
      <div class="panel-head">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

/** On a narrow screen, a list and what was chosen from it take turns. */
export function BackToList({ href, label }: { href: string; label: string }) {
  return (
    <a class="icon-button to-list" href={href} aria-label={label} onClick={markReturn}>
      <ChevronLeft />
    </a>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: Record<string, ComponentChildren> }) {
  const given = Object.entries(rows).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
