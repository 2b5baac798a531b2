import type { Lines } from "../text/lines.js";
import { keyEnd, keyStart, type Rung } from "./tolerance.js";

/** Lines as numbers, equal where the lines match. A file line that matches no wanted line is 0. */
export interface LineIds {
  readonly wanted: readonly number[];
  readonly file: Int32Array;
}

export function identifyLines(wanted: Lines, file: Lines, rung: Rung): LineIds {
  // An open-addressed table of wanted lines. A line's id is 1 + the index of the first one that equals it.
  const mask = 2 ** (34 - Math.clz32(wanted.count + 1)) - 1;
  const table = new Int32Array(mask + 1);
  const hasLength = new Uint8Array(64);
  const starts: number[] = [];
  const lengths: number[] = [];

  /** The slot that holds these bytes, or the empty one where they belong. */
  function slotOf(view: DataView, start: number, length: number): number {
    for (let slot = hash(view, start, length) & mask; ; slot = (slot + 1) & mask) {
      const index = (table[slot] as number) - 1;
      if (index < 0) return slot;
      if (lengths[index] === length && same(view, start, wanted.view, starts[index] as number, length)) return slot;
    }
  }

  const wantedIds: number[] = [];
  for (let line = 0; line < wanted.count; line++) {
    const start = keyStart(wanted, line, rung);
    const length = Math.max(0, keyEnd(wanted, line, rung) - start);
    starts.push(start);
    lengths.push(length);
    hasLength[length & 63] = 1;
    const slot = slotOf(wanted.view, start, length);
    table[slot] ||= line + 1;
    wantedIds.push(table[slot] as number);
  }

  const fileIds = new Int32Array(file.count);
  for (let line = 0; line < file.count; line++) {
    const start = keyStart(file, line, rung);
    const length = Math.max(0, keyEnd(file, line, rung) - start);
    if (hasLength[length & 63]) fileIds[line] = table[slotOf(file.view, start, length)] as number;
  }
  return { wanted: wantedIds, file: fileIds };
}

function hash(view: DataView, start: number, length: number): number {
  const end = start + length;
  let state = length;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    state = Math.imul(state ^ view.getInt32(at, true), 0x9e3779b1);
    state ^= state >>> 15;
  }
  for (; at < end; at++) state = Math.imul(state ^ view.getUint8(at), 0x9e3779b1);
  return state ^ (state >>> 15);
}

function same(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4) if (a.getInt32(aStart + at, true) !== b.getInt32(bStart + at, true)) return false;
  for (; at < length; at++) if (a.getUint8(aStart + at) !== b.getUint8(bStart + at)) return false;
  return true;
}
