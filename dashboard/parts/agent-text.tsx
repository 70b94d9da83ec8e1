// What agents wrote. It is only ever a text node, and it becomes a link only as a web address.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { counted } from "./wording.js";

const FIRST_CHARACTERS = 4000;

/** Grows tenfold at each step, so that one huge value cannot freeze the page unasked. */
export function useGrowing(total: number, first: number, noun: string): [shown: number, button: ComponentChildren] {
  const [shown, setShown] = useState(first);
  const button = total > shown && (
    <button type="button" class="more" onClick={() => setShown(shown * 10)}>
      Show more ({counted(total - shown, noun)} left)
    </button>
  );
  return [shown, button];
}

export function Prose({ text }: { text: string | null | undefined }) {
  const [shown, more] = useGrowing(text?.length ?? 0, FIRST_CHARACTERS, "character");
  if (!text) return null;
  return (
    <p class="prose">
      {text.slice(0, shown)}
      {more}
    </p>
  );
}

/** For a title or a row, where the rest would be cut off anyway. */
export const oneLine = (text: string): string => (text.length > 300 ? `${text.slice(0, 300)}…` : text);

/** For the middle of a sentence. */
export const inQuotes = (text: string): string => `“${text.length > 80 ? `${text.slice(0, 80)}…` : text}”`;

export const nameOf = (task: { task_id: string; title: string }): string => inQuotes(task.title || task.task_id);

export function webAddress(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url?.protocol === "https:" || url?.protocol === "http:" ? url : undefined;
}

interface ListProps<Item> {
  items: readonly Item[];
  class: string;
  children: (item: Item) => ComponentChildren;
}

/** A list whose length an agent chose. */
export function List<Item>({ items, class: className, children }: ListProps<Item>) {
  const [shown, more] = useGrowing(items.length, 50, "item");
  if (items.length === 0) return null;
  return (
    <ul class={className}>
      {items.slice(0, shown).map((item, at) => (
        <li key={at}>{children(item)}</li>
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}
