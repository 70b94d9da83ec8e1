/** What a short budget keeps, most important first. */
const order = [
  "task",
  "finish",
  "changed",
  "description",
  "firstOfList",
  "rework",
  "latestHandover",
  "reports",
  "topOfList",
  "inputs",
  "earlierHandover",
  "laterTasks",
  "findings",
  "restOfList",
] as const;

export const ranks = Object.fromEntries(order.map((name, at) => [name, at])) as Record<(typeof order)[number], number>;

/** For mail and claimable tasks, so that a long list of one cannot push out the other, or a task's inputs. */
export const rankInList = (at: number): number =>
  at === 0 ? ranks.firstOfList : at < 3 ? ranks.topOfList : ranks.restOfList;
