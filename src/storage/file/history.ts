import { isUserKey } from "../key-space.js";
import type { Position } from "../local/history-guard.js";
import { renumbering } from "../replaced-store.js";
import { type Document, emptyDocument, FORMAT } from "./document.js";
import { listingOf, listingRow, loggedOf, loggedRow } from "./own-rows.js";
import type { Row, Section } from "./section.js";

export type SeenDocument = Position & { document: Document };

export function positionOf(document: Document): SeenDocument {
  const { id, revision, renumbered = 0 } = document.header;
  return { id, revision, renumbered, document };
}

/** Whether `now` came from `earlier` by commits alone. */
export function continues(now: Document, earlier: Document): boolean {
  const { revision } = earlier.header;
  const lastChange = ({ log }: Document) => {
    const [row] = log.descending(String(revision + 1));
    return row && Number(row.key) > now.header.floor ? `${row.key} ${loggedOf(row).time}` : undefined;
  };
  const [was, is] = [lastChange(earlier), lastChange(now)];
  if (was ?? is) return was === is;
  // The log has moved on, so the entries that are as old must tell.
  for (const row of now.listings.ascending()) {
    if (listingOf(row).revision > revision) continue;
    const old = earlier.listings.get(row.key);
    const version = (of: Row) => `${listingOf(of).revision} ${listingOf(of).fingerprint}`;
    if (!old || version(old) !== version(row)) return false;
  }
  return true;
}

export function renumber(document: Document, lostThrough: number): Document {
  const { revision, floor } = document.header;
  const listings = Array.from(document.listings.ascending(), listingOf);
  const lowest = listings.reduce((least, listing) => Math.min(least, listing.revision), revision + 1);
  const { renumbered, offset } = renumbering(lostThrough, revision, floor, lowest);
  const moved = <Item extends { revision: number }>(item: Item) => ({ ...item, revision: item.revision + offset });
  const filled = (section: Section, rows: Row[]) => section.with(new Map(rows.map((row) => [row.key, row])));
  const empty = emptyDocument(0);
  return {
    ...document,
    header: { ...moved(document.header), floor: floor + offset, format: FORMAT, renumbered },
    listings: filled(
      empty.listings,
      listings.map((listing) => listingRow(moved(listing), !isUserKey(listing.key))),
    ),
    log: filled(
      empty.log,
      Array.from(document.log.ascending(), (row) => loggedRow(moved(loggedOf(row)))),
    ),
  };
}
