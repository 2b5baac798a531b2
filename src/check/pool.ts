import type { Checker, FileChange, RunningChecker } from "./port.js";

const MAX_CLOSING_MS = 2000;

/** The checkers that one session, or one lone patch, has started. */
export class CheckerPool {
  /** The checkers that a policy describes, by description: the policy is read again for each patch. */
  readonly described = new Map<string, Checker>();
  private readonly running = new Map<Checker, RunningChecker>();

  get(checker: Checker, cwd: string): RunningChecker {
    return this.running.getOrInsertComputed(checker, () => checker.start(cwd));
  }

  /** It does not wait, since a checker that hangs may never take the news. */
  announce(changes: readonly FileChange[]): void {
    for (const running of this.running.values()) Promise.try(() => running.changed?.(changes)).catch(() => {});
  }

  /** A checker that is needed again starts afresh. Never throws, and does not wait for one that hangs. */
  async close(checkers: readonly Checker[] = [...this.running.keys()]): Promise<void> {
    const closed = Promise.allSettled(
      checkers.map(async (checker) => {
        const running = this.running.get(checker);
        this.running.delete(checker);
        await running?.close?.();
      }),
    );
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, MAX_CLOSING_MS);
      void closed.then(resolve).then(() => clearTimeout(timer));
    });
  }
}
