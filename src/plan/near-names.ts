import { basename, dirname, parse } from "node:path";
import { childOf, foldedName } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";

/** Hints cost folder listings, so only the first few of a patch get them. */
const MAX_HINTS = 20;
const MAX_ENTRIES_SEARCHED = 20_000;
const NOT_SEARCHED = /^(\..*|node_modules|vendor|target|dist|build|venv|__pycache__)$/;

/** Whether two names differ by case, or by one slip: a letter added, dropped, changed, or swapped with the next. */
function isNearMiss(first: string, second: string): boolean {
  const [a, b] = [first.toLowerCase(), second.toLowerCase()];
  if (a === b) return first !== second;
  let start = 0;
  while (a[start] === b[start]) start++;
  let tail = 0;
  while (tail < Math.min(a.length, b.length) - start && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [x, y] = [a.slice(start, a.length - tail), b.slice(start, b.length - tail)];
  // "v1" beside "v2" is a series, and short names are all near each other.
  if (/\d/.test(x + y) || Math.max(a.length, b.length) < 4) return false;
  return (x.length <= 1 && y.length <= 1) || (x.length === 2 && y.length === 2 && x[0] === y[1] && x[1] === y[0]);
}

/** The same for "第 2 章" and "第2章", and for "Docs" and "docs". */
const squeezed = (name: string): string => foldedName(name).replace(/[\s\u200b]/g, "");

async function namesIn(reader: FileReader, folder: string): Promise<readonly string[]> {
  try {
    return await reader.list(folder);
  } catch {
    // A hint is not worth failing for.
    return [];
  }
}

/** Suggests existing paths for ones that are missing or about to be made. Each folder is listed once. */
export class NearNames {
  private readonly listings = new Map<string, Promise<readonly string[]>>();
  private readonly bySqueezedName = new Map<string, Map<string, string>>();
  private hints = 0;
  private workspace: Promise<Map<string, string[]>> | undefined;

  constructor(
    private readonly reader: FileReader,
    private readonly cwd: string,
  ) {}

  /** A neighbour whose name differs only by spaces or case. Unlike the hints, this always looks. */
  async folderSpelledLike(path: string): Promise<string | undefined> {
    const [folder, wanted] = [dirname(path), basename(path)];
    const names = this.bySqueezedName.get(folder) ?? new Map((await this.list(folder)).map((it) => [squeezed(it), it]));
    this.bySqueezedName.set(folder, names);
    const name = names.get(squeezed(wanted));
    return name === undefined || name === wanted ? undefined : childOf(folder, name);
  }

  async folderLike(path: string): Promise<string | undefined> {
    if (++this.hints > MAX_HINTS) return undefined;
    const wanted = basename(path);
    const name = (await this.list(dirname(path))).find((candidate) => isNearMiss(candidate, wanted));
    const found = name && childOf(dirname(path), name);
    return found && (await this.reader.stat(found))?.kind === "folder" ? found : undefined;
  }

  /** Its neighbours with a similar name or another extension, then its namesakes elsewhere in the workspace. */
  async filesLike(path: string): Promise<string[]> {
    if (++this.hints > MAX_HINTS) return [];
    const { base, name: stem, dir } = parse(path);
    const beside = (await this.list(dir)).filter((name) => isNearMiss(name, base) || parse(name).name === stem);
    this.workspace ??= this.indexWorkspace();
    const found = [
      ...beside.map((name) => childOf(dir, name)),
      ...((await this.workspace).get(base.toLowerCase()) ?? []),
    ];
    return [...new Set(found)].filter((candidate) => candidate !== path).slice(0, 3);
  }

  private list(folder: string): Promise<readonly string[]> {
    return this.listings.getOrInsertComputed(folder, () => namesIn(this.reader, folder));
  }

  private async indexWorkspace(): Promise<Map<string, string[]>> {
    const byName = new Map<string, string[]>();
    const folders = [this.cwd];
    let seen = 0;
    for (const folder of folders) {
      for (const name of await this.list(folder)) {
        if (++seen > MAX_ENTRIES_SEARCHED) return byName;
        const path = childOf(folder, name);
        const namesakes = byName.get(name.toLowerCase()) ?? [];
        namesakes.push(path);
        byName.set(name.toLowerCase(), namesakes);
        // Names with a dot are nearly all files, and not worth a call each.
        if (!name.includes(".") && !NOT_SEARCHED.test(name) && (await this.isFolder(path))) folders.push(path);
      }
    }
    return byName;
  }

  private async isFolder(path: string): Promise<boolean> {
    try {
      return (await this.reader.stat(path))?.kind === "folder";
    } catch {
      return false;
    }
  }
}
