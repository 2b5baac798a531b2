import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { skippedTests } from "./test/support/skipped.js";

const source = (path) => join(import.meta.dirname, `src/${path}.ts`);

export default defineConfig({
  // Tests import the package by name, as users do, and get its source.
  resolve: {
    alias: [
      { find: /^patchgate$/, replacement: source("index") },
      { find: "#programs", replacement: source("check/programs/index") },
      { find: "patchgate/checkers", replacement: source("check/index") },
      { find: "patchgate/testing", replacement: source("testing/index") },
      { find: /^patchgate\/(\w+)$/, replacement: source("hosts/$1") },
    ],
  },
  test: {
    include: ["test/**/*.test.{js,ts}"],
    setupFiles: ["test/support/setup.js"],
    reporters: ["default", skippedTests],
    testTimeout: 60_000,
    maxWorkers: "100%",
  },
});
