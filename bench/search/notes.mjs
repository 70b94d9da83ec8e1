// Made-up notes in English, for a model to read, and questions about them.
import { seededRandom } from "../stores/seeded-data.mjs";

const lists = {
  part: "checkout, login, billing, search, upload, export, dashboard, scheduler, mailer, gateway, cache, importer",
  thing: "test, job, query, migration, deploy, worker, endpoint, build, backup, report",
  trouble: "times out, runs out of memory, fails at random, returns stale data, hangs, drops messages, runs twice",
  cause: `the clock skews, a lock is held too long, the pool is full, a certificate expired, the disk fills up,
    a retry has no limit, two writers race, an index is missing, a token is revoked, the queue backs up`,
  place: "staging, production, the laptop, the nightly run, Frankfurt, Virginia, the canary",
  fix: "raising the limit, pinning the version, adding a guard, splitting the batch, restarting it, rolling back",
};

function choices(seed) {
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  return Object.fromEntries(Object.entries(lists).map(([name, list]) => [name, pick(list.split(/,\s+/))]));
}

export function note(number) {
  const { part, thing, trouble, cause, place, fix } = choices(number);
  return `The ${part} ${thing} ${trouble} on ${place} when ${cause}. It was mended by ${fix}.`;
}

export function questionAboutNotes(number) {
  const { part, thing, trouble, place } = choices(-2 - number);
  return `Why is it that the ${part} ${thing} ${trouble} on ${place}?`;
}
