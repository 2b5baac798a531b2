import { type Reading, read } from "./grammar.js";
import { COMMON_READINGS } from "./readings.generated.js";
import { kindsIn, type Outline } from "./scanner.js";

const MAX_CACHED = 4000;
const MAX_CACHED_LINES = 100;

/** The grammar's answers by outline. Real patches have few distinct ones. */
export const readings = new Map<string, Reading>();

/** The build has asked about the commonest outlines. Its answers are lines of "KEY READING", searched as they are. */
function stored(key: string): Reading | undefined {
  const start = COMMON_READINGS.indexOf(`\n${key} `) + key.length + 2;
  return start > key.length + 1 ? COMMON_READINGS.slice(start, start + key.length) : undefined;
}

/** What the grammar makes of lines of these kinds. */
export function readOutline(outline: Outline): Reading {
  let reading = readings.get(outline);
  if (reading === undefined) {
    reading =
      stored(outline) ??
      read(
        kindsIn(outline)
          .map((kind) => kind.sample)
          .join(""),
      );
    if (readings.size === MAX_CACHED) readings.clear();
    if (outline.length <= MAX_CACHED_LINES) readings.set(outline, reading);
  }
  return reading;
}
