// Where the reader was in each view, so that coming back to it is coming back to that spot.
import { sessionCell } from "../api/session.js";
import { href, type Route, route } from "./route.js";

interface Place {
  view: string;
  offsets: { left: number; top: number }[];
  /** The link that had the focus. */
  link: string | null | undefined;
}

const MOST_PLACES = 100;
/** By address, the latest last. */
const places = sessionCell<[address: string, place: Place][]>([]);

const addressOf = ({ view, params }: Route) => href(view, params);
const subjectOf = ({ view, params }: Route) => `${view} ${params.id ?? params.key ?? params.q} ${params.cursor}`;
const scrollers = () => [...document.querySelectorAll("html, .graph, .board, .split > .panel")];

/** The address, filters included, at which one of these views was last left. */
export const lastAddressOf = (views: readonly string[]): string =>
  places.value.findLast(([, { view }]) => views.includes(view))?.[0] ?? href(views[0] as string);

let isReturning = false;

/** For the click of a link that leads back. */
export function markReturn(): void {
  isReturning = true;
}

function remember(left: Route): void {
  const offsets = scrollers().map(({ scrollLeft, scrollTop }) => ({ left: scrollLeft, top: scrollTop }));
  const place = { view: left.view, offsets, link: document.activeElement?.getAttribute("href") };
  const others = places.value.filter(([address]) => address !== addressOf(left));
  places.set([...others.slice(-MOST_PLACES), [addressOf(left), place]]);
}

function restore(main: HTMLElement, { offsets, link }: Place): void {
  const opened = [...main.querySelectorAll("a")].find((each) => each.getAttribute("href") === link);
  (opened ?? main).focus({ preventScroll: true });
  for (const [at, scroller] of scrollers().entries()) scroller.scrollTo(offsets[at]);
}

/** As a page load would, so that the keyboard and screen readers start at the new content. */
function startAtTop(main: HTMLElement): void {
  if (!document.activeElement?.matches("main input, main select")) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function keepPlaces(main: HTMLElement): () => void {
  // The browser would restore the offset before the view has loaded.
  history.scrollRestoration = "manual";
  let shown = route.value;
  let restoring: number | undefined;
  const restoreOnceLoaded = (place: Place) => {
    restoring = requestAnimationFrame(() => {
      if (main.querySelector("[aria-busy]")) return restoreOnceLoaded(place);
      restoring = undefined;
      restore(main, place);
    });
  };
  // This runs before the new view is drawn, so the old one can still be measured.
  return route.subscribe(() => {
    const left = shown;
    shown = route.value;
    if (restoring !== undefined) cancelAnimationFrame(restoring);
    else if (shown.arrival !== "refined") remember(left);
    restoring = undefined;
    const place = (isReturning || shown.arrival === "returned") && new Map(places.value).get(addressOf(shown));
    isReturning = false;
    if (place) restoreOnceLoaded(place);
    else if (subjectOf(left) !== subjectOf(shown)) startAtTop(main);
  });
}
