export const find = async (memory, query) =>
  (await memory.search({ query, limit: 5000 })).results.map(({ key }) => key).sort();

export const fill = (memory, count, value) =>
  memory.transact({ writes: Array.from({ length: count }, (_, at) => ({ key: `k${at}`, value: value(at) })) });
