import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/real-hosts/*.real.js"],
    setupFiles: ["test/support/setup.js"],
    reporters: ["verbose"],
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
});
