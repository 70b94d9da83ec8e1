// Nothing lands unless the package still loads.
await import("./index.mjs");
