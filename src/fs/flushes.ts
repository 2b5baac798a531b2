import type { Flush } from "./port.js";

/** Enough to keep Node's thread pool busy. Each holds a file open, and a process may run several commits. */
const AT_ONCE = 32;

/** Flushes that run together. Await `room` before beginning each, and `finish` at the end. */
export class Flushes {
  private readonly begun: Flush[] = [];

  get room(): Flush | undefined {
    return this.begun.at(-AT_ONCE);
  }

  add(flush: Flush): void {
    this.begun.push(flush);
  }

  /** Waits for all of them, and then throws the first error. */
  async finish(): Promise<void> {
    const error = (await Promise.all(this.begun)).find(Boolean);
    if (error) throw error;
  }
}
