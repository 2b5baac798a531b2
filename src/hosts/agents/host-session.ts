import { createSession, type Session, type SessionOptions } from "../../index.js";

/** The session of a long-lived host, which cannot see what the model reads. */
export const hostSession = (options: SessionOptions): Session => createSession({ tracksReads: false, ...options });

/** Returns a function that runs each piece of work after the one before has settled. */
export function inTurns(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
