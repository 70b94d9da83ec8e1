import { Cell } from "../api/cell.js";

export type Params = Record<string, string | undefined>;

export interface Route {
  view: string;
  params: Params;
  /** "returned" is by the browser's Back or Forward, and "refined" by a filter. */
  arrival: "opened" | "returned" | "refined";
}

/** Ids and keys are any text, so they go in the query, where nothing in them has a meaning. */
export function href(view: string, params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).filter((pair): pair is [string, string] => !!pair[1]));
  return `#/${view}${query.size > 0 ? `?${query}` : ""}`;
}

export const taskHref = (id: string): string => href("task", { id });
export const keyHref = (key: string): string => href("key", { key });
/** Any message's id leads to that message, in its thread. */
export const threadHref = (id: string): string => href("mail", { id });

export const route = new Cell<Route>({ view: "", params: {}, arrival: "opened" });

/** Marks the entries of the history that have been on screen. */
const SEEN = "seen";

function read(arrival: Route["arrival"]): void {
  const [, view = "", query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  route.set({ view, params: Object.fromEntries(new URLSearchParams(query)), arrival });
}

/** `prepare` may change each new address before it is read. */
export function followAddress(prepare: () => void): void {
  const arrive = () => {
    prepare();
    read(history.state === SEEN ? "returned" : "opened");
    history.replaceState(SEEN, "");
  };
  arrive();
  addEventListener("hashchange", arrive);
}

/** The current view with some parameters changed. Any change but of the cursor starts from the first page. */
export const hrefWith = (changes: Params): string =>
  href(route.value.view, { ...route.value.params, cursor: undefined, ...changes });

export function go(target: string): void {
  location.hash = target;
}

/** For filters, whose every keystroke should not be a step in the browser's history. */
export function refine(changes: Params): void {
  history.replaceState(SEEN, "", hrefWith(changes));
  read("refined");
}

export const numberIn = (param: string | undefined): number | undefined =>
  param === undefined ? undefined : Number(param);
