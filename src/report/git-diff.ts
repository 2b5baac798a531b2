import { isUtf8 } from "node:buffer";
import { deflateSync } from "node:zlib";
import { blobId } from "../text/hash.js";
import { hunksOf } from "../text/hunks.js";
import { Splices } from "../text/splice.js";
import { bytesOf, type FilePair, formatFile } from "./file-diff.js";

const BASE_85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_IN_A_LINE = 52;

/** A diff that `git apply` turns into exactly these bytes. What is not UTF-8 text goes in git's binary form. */
export function gitDiff(pair: FilePair): string {
  const { before, after } = pair;
  if (before && after && (before.kind === "link") !== (after.kind === "link")) {
    return (
      gitDiff({ ...pair, newPath: pair.oldPath, after: undefined, splices: undefined }) +
      gitDiff({ ...pair, oldPath: pair.newPath, before: undefined, splices: undefined })
    );
  }
  const [old, now] = [bytesOf(before), bytesOf(after)];
  if (!old || !now) return formatFile(pair, before?.kind === after?.kind ? [] : undefined);
  if (old.equals(now)) return formatFile(pair, []);
  const index = () => `index ${idOf(before && old)}..${idOf(after && now)}`;
  // Only the mode on this line tells a link's new target from an edit of the file that it leads to.
  if (before?.kind === "link" && after)
    return formatFile(pair, hunksOf(old, Splices.between(old, now)).hunks).replace(/^--- /m, `${index()} 120000\n$&`);
  if ([old, now].every((bytes) => isUtf8(bytes) && !bytes.includes(0)))
    return formatFile(pair, hunksOf(old, pair.splices ?? Splices.between(old, now)).hunks);
  return `${formatFile(pair, [])}${index()}\nGIT binary patch\n${literal(now)}${literal(old)}`;
}

const idOf = (bytes: Buffer | undefined): string => (bytes ? blobId(bytes) : "0".repeat(40));

function literal(bytes: Buffer): string {
  const deflated = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let start = 0; start < deflated.length; start += BYTES_IN_A_LINE) {
    const length = Math.min(BYTES_IN_A_LINE, deflated.length - start);
    const padded = Buffer.concat([deflated.subarray(start, start + length)], Math.ceil(length / 4) * 4);
    // A to Z, then a to z, give the line's length.
    let line = BASE_85[9 + length] as string;
    for (let at = 0; at < padded.length; at += 4) {
      const word = padded.readUInt32BE(at);
      for (let power = 4; power >= 0; power--) line += BASE_85[Math.floor(word / 85 ** power) % 85];
    }
    text += `${line}\n`;
  }
  return `${text}\n`;
}
