import * as fc from "fast-check";
import type { Tree, TreeOptions } from "./trees.js";
import { validPatches } from "./valid.js";

const END = "*** End Patch\n";

const withSection = (section: string) => (patch: string) => `${patch.slice(0, -END.length)}${section}${END}`;

/** Replaces one of the matches, chosen by `random`. */
const inOnePlace = (pattern: RegExp, replacement: string) => (patch: string, random: number) => {
  const chosen = random % (patch.match(pattern)?.length ?? 1);
  let seen = 0;
  return patch.replace(pattern, (match) => (seen++ === chosen ? replacement.replace("$&", () => match) : match));
};

const FAULTS: Readonly<Record<string, (patch: string, random: number) => string>> = {
  // A context line that reads like End Patch would close what is left.
  "cut off": (patch, random) =>
    patch
      .slice(0, random % (patch.length - 1))
      .replace(/\n \s*\*\*\* End Patch/g, "\n cut")
      .toWellFormed(),
  "a lost start": (patch) => `+left of a section\n${patch.slice(patch.indexOf("\n") + 1)}`,
  "an invented header": inOnePlace(/(?<=\n\*\*\* )(?:Add|Update|Delete)(?= File:)/g, "Replace"),
  "a line without a prefix": inOnePlace(/\n@@\n/g, "$&stray\n"),
  "an Update without lines": withSection("*** Update File: a.txt\n@@\n"),
  "a removed line that is not there": inOnePlace(/\n-/g, "$&never written "),
  "a missing file, last": withSection("*** Update File: missing.txt\n@@\n-a\n+b\n"),
  "a file as a folder, last": withSection("*** Add File: plain\n+a\n*** Add File: plain/child\n+b\n"),
  "debris, last": withSection("*** Add File: late.js\n+// ... existing code ...\n"),
  "a folder without its slash, last": withSection("*** Add File: late/a\n+a\n*** Delete File: late\n"),
  "a mode that a patch cannot set": withSection("*** Add File: late.sh\n*** Mode: 4755\n+a\n"),
  "a section after End Patch": (patch) => `${patch}*** Add File: late.txt\n+a\n`,
};

/** Valid patches with one fault. A right engine refuses each, and leaves `before` as it is. */
export function invalidPatches(
  options: TreeOptions = {},
): fc.Arbitrary<{ readonly before: Tree; readonly patch: string; readonly fault: string }> {
  return fc
    .tuple(validPatches(options), fc.constantFrom(...Object.entries(FAULTS)), fc.nat(100_000))
    .map(([{ before, patch }, [fault, spoil], random]) => ({
      before,
      valid: patch,
      patch: spoil(patch, random),
      fault,
    }))
    .filter(({ valid, patch }) => patch !== valid)
    .map(({ before, patch, fault }) => ({ before, patch, fault }));
}
