import { basename, dirname } from "node:path";
import { errorCode, PatchError } from "../problem.js";
import type { Look } from "./look.js";
import { childOf, foldedName } from "./paths.js";
import type { Entry } from "./port.js";

/** How Windows shortens a long name: "PATCHG~1.JSO" for "patchgate.json". */
const SHORT_NAME = /^[^.]{0,7}~[^.]{1,7}(\.[^.]{0,3})?$/;

interface Listing {
  readonly names: ReadonlySet<string>;
  byFoldedName?: Map<string, string>;
}

/**
 * Finds the name under which a folder lists a file that answers to another: in another case, in another Unicode form,
 * or by its short name. Guards, locks and the history all go by that one spelling.
 */
export class StoredNames {
  private readonly listings = new Map<string, Listing | undefined>();
  private readonly caseSensitive = new Set<string>();

  constructor(private readonly look: Look) {}

  /** `entry` is what was found at `path`, whose folder is already spelled as stored. */
  of(path: string, entry: Entry): string {
    if (this.look.reader.filesOnly) return path;
    const [folder, name] = [dirname(path), basename(path)];
    const isShort = name.includes("~") && SHORT_NAME.test(name);
    if (!isShort && !this.mayBeRespelled(folder, name)) return path;
    const listing = this.listingOf(folder);
    if (!listing || listing.names.has(name)) return path;
    listing.byFoldedName ??= new Map([...listing.names].map((stored) => [foldedName(stored), stored]));
    // By name first: exFAT gives each spelling of a file an inode number of its own.
    const stored = listing.byFoldedName.get(foldedName(name)) ?? this.onlyNameOf(entry, folder, listing);
    if (stored !== undefined || !isShort) return childOf(folder, stored ?? name);
    const message = `${name} is a short name, and the file's own name could not be found`;
    throw new PatchError({ code: "bad-path", path, message, help: "spell the name out, as its folder lists it" });
  }

  /** One probe clears a whole folder of ASCII names, so a disk that tells case apart is seldom listed. */
  private mayBeRespelled(folder: string, name: string): boolean {
    if (Buffer.byteLength(name) !== name.length) return true;
    if (this.caseSensitive.has(folder)) return false;
    const other = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
    if (other === name) return false;
    if (this.listings.has(folder) || this.look.stat(childOf(folder, other))) return true;
    this.caseSensitive.add(folder);
    return false;
  }

  /** Undefined for a folder that may be entered but not read. */
  private listingOf(folder: string): Listing | undefined {
    if (this.listings.has(folder)) return this.listings.get(folder);
    let listing: Listing | undefined;
    try {
      listing = { names: new Set(this.look.list(folder)) };
    } catch (error) {
      if (errorCode(error) !== "EACCES" && errorCode(error) !== "EPERM") throw error;
    }
    this.listings.set(folder, listing);
    return listing;
  }

  private onlyNameOf({ id, links, kind }: Entry, folder: string, { names }: Listing) {
    const found: string[] = [];
    for (const name of names) {
      try {
        const isSame = this.look.stat(childOf(folder, name))?.id === id;
        if (isSame && found.push(name) && (links === 1 || kind === "folder")) break;
      } catch (error) {
        // Windows will not describe some of its own files, such as C:\pagefile.sys.
        if (!(error instanceof Error)) throw error;
      }
    }
    return found.length === 1 ? found[0] : undefined;
  }
}
