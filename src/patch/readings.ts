import { type Reading, read } from "./grammar.js";
import { COMMON_READINGS } from "./readings.generated.js";

const MOST_CACHED = 2000;
const LONGEST_CACHED = 500;

/** The grammar's answers by outline. Real patches have few distinct ones, and the build has asked about the commonest. */
export const readings = new Map<string, Reading>(JSON.parse(COMMON_READINGS));

export function readOutline(outline: string): Reading {
  let reading = readings.get(outline);
  if (!reading) {
    reading = read(outline);
    if (readings.size === MOST_CACHED) readings.clear();
    if (outline.length <= LONGEST_CACHED) readings.set(outline, reading);
  }
  return reading;
}
