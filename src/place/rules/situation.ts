import type { Lines } from "../../text/lines.js";
import type { Anchors } from "../search/anchors.js";
import type { Blocks } from "../search/blocks.js";
import type { Search } from "../search/search.js";
import type { Match, Target, Tolerance } from "../target.js";
import type { Claims, Room } from "./order.js";

/** All that is known when a chunk's turn comes. */
export interface Situation {
  readonly file: Lines;
  readonly search: Search;
  readonly blocks: Blocks;
  readonly anchors: () => Anchors;
  readonly strict: boolean;
  readonly claims: Claims;
  /** Where the chunk before lies. A pointer with twins may lie in several places. */
  readonly previous: readonly Previous[];
  readonly room: Room;
  /** Whether the pointer before this chunk was not found. */
  readonly lostPointer: boolean;
}

/** A place that has been weighed. */
export interface Candidate extends Match {
  readonly tolerance: Tolerance;
  readonly doubt: number;
  readonly reordered: boolean;
  /** The line of the anchor that it lies under. */
  readonly anchor?: number | undefined;
}

export interface Previous {
  readonly target: Target;
  readonly match: Candidate;
  /** How much more doubt there is about this place than about the likeliest. */
  readonly doubt: number;
}
