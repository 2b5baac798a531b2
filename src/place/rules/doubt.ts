/**
 * What each sign against a place weighs. The place with the least doubt wins, if every rival has at least MARGIN more.
 * docs/placement.md explains each with an example.
 */
export const DOUBT = {
  // The text of the chunk. The loosest spelling counts once, and each stale line by itself.
  indentation: 10,
  /** Punctuation, inner spaces, wrapping, escapes or garbled text. Trailing space weighs nothing. */
  spelling: 8,
  blankLine: 4,
  /** Each skipped line weighs 1 more. */
  skippedLines: 5,
  /** A line that is nearly the file's. One that is nothing like it weighs `unlikeLine` more. */
  staleLine: 6,
  unlikeLine: 8,
  standsElsewhere: 4,
  /** It is the chunk's new lines that stand there. */
  result: 6,

  // What its header says.
  wrongNumber: 8,
  wrongName: 8,
  notAtEnd: 16,
  anchorAtOtherDepth: 4,
  belowBlock: 6,
  outsidePointer: 10,
  outsideAnchor: 12,

  // The other chunks.
  closesBlock: -4,
  apart: 4,
  noBlankAfter: 2,
  sharesContext: 2,
  outOfOrder: 8,
  taken: 16,
  lostPointer: 10,
} as const;

export const MARGIN = 4;

/** What a matched line is worth against doubt, by how often the file has it. */
export const SUPPORT = { unique: 10, rare: 5, common: 2 } as const;
