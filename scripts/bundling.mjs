// What every bundle of the product has in common.
import { readFileSync } from "node:fs";

export const manifest = JSON.parse(readFileSync("package.json", "utf8"));

// These load only with their door or backend, so they stay ordinary dependencies. What a short command
// needs is inlined, because resolving packages is most of the time that Node takes to start one.
const external = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies })
  .filter((name) => name !== "typebox")
  .map((name) => new RegExp(`^${name}(/|$)`));

/** pg asks for these only when told to use them. */
export const optionalPartsOfPg = ["pg-native", "pg-cloudflare"];

export const shared = {
  platform: "node",
  external,
  resolve: { mainFields: ["module", "main"] },
  transform: { target: "node20.19", define: { MEMORY_SYNC_VERSION: JSON.stringify(manifest.version) } },
  checks: { ineffectiveDynamicImport: false, pluginTimings: false },
};
