import { defineConfig } from "vitest/config";

const project = (name, include, exclude, testTimeout) => ({
  extends: true,
  test: { name, include, exclude, testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  test: {
    globalSetup: ["test/support/global-setup.ts"],
    // Most tests wait on child processes or a disk, so there is work for more workers than cores.
    maxWorkers: 3,
    projects: [
      project("quick", ["test/**/*.test.ts"], ["test/**/*.{slow,browser,openclaw,hosts,model}.test.ts"], 60_000),
      project("slow", ["test/**/*.slow.test.ts"], [], 300_000),
      project("browser", ["test/**/*.browser.test.ts"], [], 60_000),
      project("openclaw", ["test/**/*.openclaw.test.ts"], [], 400_000),
      project("model", ["test/**/*.model.test.ts"], [], 600_000),
      project("hosts", ["test/**/*.hosts.test.ts"], [], 180_000),
    ],
  },
});
