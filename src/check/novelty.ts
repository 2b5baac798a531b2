import type { PlanFiles } from "./files.js";
import type { Diagnostic } from "./port.js";

/**
 * The errors in `after` that no error in `before` accounts for. Lines shift, so errors are paired by file and message:
 * first those whose line also reads the same, which picks out the new one among several that are alike.
 */
export function newErrors(
  before: readonly Diagnostic[],
  after: readonly Diagnostic[],
  files: PlanFiles,
): Set<Diagnostic> {
  const [lineBefore, lineAfter] = [lineReader(files, "before"), lineReader(files, "after")];
  const kind = (path: string | undefined, { code, message }: Diagnostic) =>
    JSON.stringify([path, code, message.replace(/\bline \d+/g, "line")]);
  const kindBefore = (error: Diagnostic) => kind(error.path, error);
  const kindAfter = (error: Diagnostic) => kind(error.path && files.originOf(error.path), error);

  const [old, fresh] = [new Set(before), new Set(after)];
  dropPairs(
    old,
    (error) => kindBefore(error) + lineBefore(error),
    fresh,
    (error) => kindAfter(error) + lineAfter(error),
  );
  dropPairs(old, kindBefore, fresh, kindAfter);
  return fresh;
}

type Key = (error: Diagnostic) => string;

function dropPairs(old: Set<Diagnostic>, oldKey: Key, fresh: Set<Diagnostic>, freshKey: Key): void {
  const waiting = new Map<string, Diagnostic[]>();
  for (const error of old) {
    const alike = waiting.get(oldKey(error)) ?? [];
    alike.push(error);
    waiting.set(oldKey(error), alike);
  }
  for (const error of fresh) {
    const twin = waiting.get(freshKey(error))?.pop();
    if (!twin) continue;
    old.delete(twin);
    fresh.delete(error);
  }
}

/** The start of an error's line, or its number in a file that the patch did not touch. */
function lineReader(files: PlanFiles, stage: "before" | "after"): Key {
  const linesOf = new Map<string, string[] | undefined>();
  return ({ path = "", line = 0 }) => {
    const lines = linesOf.getOrInsertComputed(path, () => files.at(path, stage)?.text.split(/\r\n?|\n/));
    return lines?.[line - 1]?.trim().slice(0, 200) ?? String(line);
  };
}
