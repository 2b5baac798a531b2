/** A reporter that names the skipped tests. With PATCHGATE_NO_SKIPS set, as in .ci/run, any of them fails the run. */
export const skippedTests = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap(({ children }) => [...children.allTests("skipped")]);
    // A name filter skips the rest.
    if (skipped.length === 0 || process.argv.some((word) => /^(?:-t|--testNamePattern)/.test(word))) return;
    const names = new Set(skipped.map((test) => (test.parent.options?.mode === "skip" ? test.parent : test).fullName));
    console.log(`Skipped on this machine:\n${[...names].map((name) => `  ${name}\n`).join("")}`);
    if (process.env.PATCHGATE_NO_SKIPS) process.exitCode = 1;
  },
};
