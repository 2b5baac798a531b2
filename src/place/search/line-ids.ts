import { grown, isSpace, type Lines } from "../../text/lines.js";

/** Lines as numbers from 1, equal where the lines match. */
export interface LineIds {
  readonly wanted: readonly number[];
  /** The file's lines that match any wanted one, in order, and their ids. */
  readonly lines: Uint32Array;
  readonly ids: Uint32Array;
}

/** More matches than this would exhaust the heap, so the search stops there. */
export const MAX_MATCHES = 16_000_000;

/** Sieve bits for each wanted line, as a power of two. */
const SIEVE_BITS = 6;

/** V8 optimises a short loop that is called often sooner than one long loop, which counts in a new process. */
const LINES_AT_ONCE = 256;

/** Finds the file lines that equal a wanted one, exactly or apart from the space at their ends, in one pass. */
export function identifyLines(wanted: Lines, file: Lines, spacing: "exact" | "trimmed"): LineIds {
  const table = new LineTable(wanted.view, wanted.count);
  const visit = spacing === "exact" ? visitWhole : visitTrimmed;
  const wantedIds: number[] = [];
  for (let line = 0; line < wanted.count; line++) {
    const start = spacing === "exact" ? wanted.start(line) : wanted.textStart(line);
    const end = spacing === "exact" ? wanted.end(line) : wanted.textEnd(line);
    wantedIds.push(table.add(start, Math.max(0, end - start)));
  }
  const found: Found = { lines: new Uint32Array(LINES_AT_ONCE), ids: new Uint32Array(LINES_AT_ONCE), count: 0 };
  for (let from = 0; from < file.count && found.count < MAX_MATCHES; from += LINES_AT_ONCE) {
    if (found.count + LINES_AT_ONCE > found.ids.length)
      [found.lines, found.ids] = [grown(found.lines), grown(found.ids)];
    visit(file, from, Math.min(file.count, from + LINES_AT_ONCE), table, found);
  }
  return { wanted: wantedIds, lines: found.lines.subarray(0, found.count), ids: found.ids.subarray(0, found.count) };
}

interface Found {
  lines: Uint32Array;
  ids: Uint32Array;
  count: number;
}

function visitWhole(file: Lines, from: number, to: number, table: LineTable, found: Found): void {
  for (let line = from; line < to; line++) table.note(file.view, file.start(line), file.end(line), line, found);
}

function visitTrimmed(file: Lines, from: number, to: number, table: LineTable, found: Found): void {
  const { view, bytes, starts } = file;
  for (let line = from; line < to; line++) {
    let start = starts[line] as number;
    let end = starts[line + 1] as number;
    while (end > start && isSpace(bytes[end - 1] as number)) end--;
    while (start < end && isSpace(bytes[start] as number)) start++;
    table.note(view, start, end, line, found);
  }
}

/** An open-addressed set of byte ranges of one buffer. */
class LineTable {
  private readonly slots: number[];
  /** Most file lines match nothing, and a sample of a few bytes shows that without hashing them. */
  private readonly sieve: number[];
  private readonly shift: number;
  private readonly starts = [0];
  private readonly lengths = [0];

  constructor(
    private readonly view: DataView,
    capacity: number,
  ) {
    this.slots = new Array(2 << (32 - Math.clz32(capacity))).fill(0);
    this.shift = Math.max(8, Math.clz32(capacity) - SIEVE_BITS);
    this.sieve = new Array(1 << (28 - this.shift)).fill(0);
  }

  add(start: number, length: number): number {
    const bit = sampleHash(this.view, start, length) >>> this.shift;
    this.sieve[bit >> 4] = (this.sieve[bit >> 4] as number) | (1 << (bit & 15));
    const slot = this.slotOf(this.view, start, length);
    if (this.slots[slot] === 0) {
      this.starts.push(start);
      this.slots[slot] = this.lengths.push(length) - 1;
    }
    return this.slots[slot] as number;
  }

  /** Adds the line to `found` if these bytes of it are in the set. */
  note(view: DataView, start: number, end: number, line: number, found: Found): void {
    const length = Math.max(0, end - start);
    const bit = sampleHash(view, start, length) >>> this.shift;
    if (((this.sieve[bit >> 4] as number) & (1 << (bit & 15))) === 0) return;
    const id = this.slots[this.slotOf(view, start, length)] as number;
    if (id === 0) return;
    found.lines[found.count] = line;
    found.ids[found.count++] = id;
  }

  private slotOf(view: DataView, start: number, length: number): number {
    const mask = this.slots.length - 1;
    for (let slot = hash(view, start, length) & mask; ; slot = (slot + 1) & mask) {
      const id = this.slots[slot] as number;
      if (id === 0) return slot;
      if (this.lengths[id] === length && same(view, start, this.view, this.starts[id] as number, length)) return slot;
    }
  }
}

const mix = (state: number, word: number): number => Math.imul(state ^ (state >>> 15) ^ word, 0x9e3779b1 | 0);

/** A hash of the length and of three words. Its high bits are the good ones. */
function sampleHash(view: DataView, start: number, length: number): number {
  if (length < 4) return mix(length, length === 0 ? 0 : view.getUint8(start) << 8);
  const last = start + length - 4;
  const state = mix(length, view.getInt32(last, true));
  return mix(mix(state, view.getInt32((start + last) >> 1, true)), view.getInt32(start + ((length - 4) >> 2), true));
}

function hash(view: DataView, start: number, length: number): number {
  const end = start + length;
  let state = length;
  let at = start;
  for (; at + 4 <= end; at += 4) state = mix(state, view.getInt32(at, true));
  for (; at < end; at++) state = mix(state, view.getUint8(at));
  return state ^ (state >>> 15);
}

function same(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4) if (a.getInt32(aStart + at, true) !== b.getInt32(bStart + at, true)) return false;
  for (; at < length; at++) if (a.getUint8(aStart + at) !== b.getUint8(bStart + at)) return false;
  return true;
}
