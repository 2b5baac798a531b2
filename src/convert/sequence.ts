import { sep } from "node:path";
import type { Operation } from "../patch/patch.js";
import { PatchError, type Problem } from "../problem.js";

export function inexpressible(path: string, what: string): Problem {
  return {
    code: "inexpressible",
    path,
    message: `${path}: a patch cannot express ${what}`,
    help: "leave this file out, and change it by other means",
  };
}

const destinationOf = (operation: Operation): string | undefined =>
  operation.kind === "add" ? operation.path : operation.kind === "update" ? operation.moveTo : undefined;

const isMove = (operation: Operation): boolean => operation.kind === "update" && operation.moveTo !== undefined;

const foldersOf = (path: string): string[] => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/**
 * Orders the differences between two trees, which happen at once, for a patch, which runs in order: a file leaves before
 * anything takes its name. Throws `PatchError` where no order will do.
 */
export function sequence(operations: readonly Operation[]): Operation[] {
  const leaving = new Map(operations.filter((it) => it.kind === "delete" || isMove(it)).map((it) => [it.path, it]));
  const oldFolders = new Set([...leaving.keys()].flatMap(foldersOf));
  const problems: Problem[] = [];
  const ordered = new Set<Operation>();
  const waiting = new Set<Operation>();

  /** Yields each operation that must come first. A chain of renames can be longer than the call stack is deep. */
  function* put(operation: Operation): Generator<Operation> {
    if (ordered.has(operation)) return;
    const destination = destinationOf(operation);
    if (destination !== undefined) {
      if (oldFolders.has(destination)) problems.push(inexpressible(destination, "a folder that becomes a file"));
      if (sep === "/" && destination.includes("\\"))
        problems.push(inexpressible(destination, "a new name with a backslash"));
      waiting.add(operation);
      // An Add and then a Delete of one path are in order already. A Move always takes the old file, as in git.
      const occupant = leaving.get(destination);
      const inTheWay = foldersOf(destination).map((folder) => leaving.get(folder));
      for (const other of occupant && isMove(occupant) ? [occupant, ...inTheWay] : inTheWay) {
        if (!other || other === operation) continue;
        if (waiting.has(other)) problems.push(inexpressible(destination, "files that swap names"));
        else yield other;
      }
      waiting.delete(operation);
    }
    ordered.add(operation);
  }

  const stack: Iterator<Operation>[] = [operations.values()];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.next();
    if (next.done) stack.pop();
    else stack.push(put(next.value));
  }
  if (problems.length > 0) throw new PatchError(problems);
  return [...ordered];
}
