import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{js,ts}"],
    setupFiles: ["test/support/setup.js"],
    testTimeout: 60_000,
    maxWorkers: "100%",
  },
});
