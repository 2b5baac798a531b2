import { PatchError } from "../../problem.js";
import { type LineIds, MAX_MATCHES } from "./line-ids.js";

/** A state of the Aho-Corasick automaton: some prefix of a pattern. */
class State {
  /** The longest proper suffix that is also a state. */
  fallback: State | undefined;
  /** The longest proper suffix that is a whole pattern. */
  shorterMatch: State | undefined;
  /** Where the pattern that ends here occurs, if one ends here. */
  starts: number[] | undefined;
  // Most states have one child, and a Map for each would cost more than the search.
  private firstId = 0;
  private firstChild: State | undefined;
  private otherChildren: Map<number, State> | undefined;

  constructor(readonly depth: number) {}

  child(id: number): State | undefined {
    return id === this.firstId ? this.firstChild : this.otherChildren?.get(id);
  }

  addChild(id: number): State {
    const child = new State(this.depth + 1);
    if (this.firstChild) {
      this.otherChildren ??= new Map();
      this.otherChildren.set(id, child);
    } else {
      this.firstId = id;
      this.firstChild = child;
    }
    return child;
  }
}

const tooManyMatches = () =>
  new PatchError({
    code: "too-large",
    message: "the chunks' lines match in too many places to compare",
    help: "leave out the lines that the file repeats most, or send fewer chunks",
  });

/** For each pattern of ids, every file line at which it starts, in one pass however repetitive they are. */
export function findRuns(
  patterns: readonly (readonly number[])[],
  { lines, ids }: Pick<LineIds, "lines" | "ids">,
): (readonly number[])[] {
  const root = new State(0);
  const advance = (from: State | undefined, id: number): State => {
    for (let state = from; state; state = state.fallback) {
      const child = state.child(id);
      if (child) return child;
    }
    return root;
  };

  // Patterns grow a line at a time together, so that every shorter state exists when a fallback needs it.
  const paths = patterns.map((pattern) => ({ pattern, state: root }));
  let growing = paths.filter(({ pattern }) => pattern.length > 0);
  for (let depth = 0; growing.length > 0; depth++) {
    let anyEnded = false;
    for (const path of growing) {
      const id = path.pattern[depth] as number;
      let child = path.state.child(id);
      if (!child) {
        const fallback = advance(path.state.fallback, id);
        child = path.state.addChild(id);
        child.fallback = fallback;
        child.shorterMatch = fallback.starts ? fallback : fallback.shorterMatch;
      }
      path.state = child;
      if (depth + 1 === path.pattern.length) {
        child.starts ??= [];
        anyEnded = true;
      }
    }
    if (anyEnded) growing = growing.filter(({ pattern }) => pattern.length > depth + 1);
  }

  if (ids.length >= MAX_MATCHES) throw tooManyMatches();
  let budget = MAX_MATCHES;
  let state = root;
  for (let at = 0; at < ids.length; at++) {
    const line = lines[at] as number;
    state = advance(at > 0 && lines[at - 1] === line - 1 ? state : root, ids[at] as number);
    for (let match = state.starts ? state : state.shorterMatch; match; match = match.shorterMatch) {
      match.starts?.push(line + 1 - match.depth);
      if (--budget < 0) throw tooManyMatches();
    }
  }
  return paths.map((path) => path.state.starts ?? []);
}
