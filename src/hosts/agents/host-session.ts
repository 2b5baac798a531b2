import { createSession, type Session, type SessionOptions } from "../../index.js";

/** The session of a long-lived host. It cannot see what the model reads, and loads a parser only once. */
export const hostSession = (options: SessionOptions): Session =>
  createSession({ tracksReads: false, ...options, check: options.check ?? "quiet" });

/** Returns a function that runs each piece of work after the one before has settled. */
export function inTurns(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
