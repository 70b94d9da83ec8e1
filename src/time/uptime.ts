/** Monotonic, and unlike `performance` it has no module to load. */
export const uptimeMs = (): number => process.uptime() * 1000;
