// Asks that nobody has answered. What is applied is the input, never stored bytes: it is planned again when somebody
// looks at it or approves it, and must then give the same id.
import type { Storage } from "../fs/port.js";
import type { Records } from "../fs/state-folder.js";
import { MIB } from "../limits.js";
import type { Finding, Policy } from "../policy/policy.js";
import type { FileReport } from "../report/outcome.js";
import type { Direction } from "./history.js";
import { DAY_MS, discard, load, pack, type Stored, store, storedIn, timeOf, workspaceTag } from "./record.js";
import { recordsFor } from "./records.js";

const WAITS_FOR_MS = DAY_MS;
/** For each workspace. */
const [MAX_WAITING, MAX_BYTES] = [50, 256 * MIB];

/** What was asked for, as JSON. */
export type Subject =
  | { readonly kind: "input"; readonly value: unknown }
  | { readonly kind: "bytes"; readonly base64: string }
  | { readonly kind: Direction; readonly id: string; readonly notOwn?: true | undefined };

/** A path as it was when a plan was made. */
export interface Seen {
  readonly path: string;
  readonly stamp: string;
  /** A fingerprint. Absent for a guarded file. */
  readonly content?: string | undefined;
}

export interface Ask {
  readonly cwd: string;
  readonly subject: Subject;
  /** As the model was told them. */
  readonly files: readonly FileReport[];
  readonly findings: readonly Finding[];
  /** These two only explain a plan that has gone stale. The diff leaves out guarded files. */
  readonly diff?: string;
  readonly seen?: readonly Seen[];
  /** The options that shape a plan or its verdict. Paths are absolute. */
  readonly options: {
    readonly base: string;
    readonly policy: Policy | undefined;
    readonly policyFile: string | undefined;
    readonly strict: boolean | undefined;
    readonly encoding: string | undefined;
    readonly syntaxGate: boolean | undefined;
  };
}

export interface Waiting extends Ask {
  readonly id: string;
  /** Both in ISO 8601. */
  readonly time: string;
  readonly expires: string;
}

/** One record that has just been answered, or is a later version's, must not hide the others. */
function loadIfPossible(stored: Stored): Ask | undefined {
  try {
    return load<Ask>(stored);
  } catch {
    return undefined;
  }
}

export class WaitingPlans {
  private readonly folder: Records;

  constructor(storage: Storage) {
    this.folder = recordsFor(storage, "pending");
  }

  /** Whether it could be kept. Never throws. */
  keep(id: string, ask: Ask): boolean {
    try {
      const [workspace, packed] = [workspaceTag(ask.cwd), pack(ask)];
      const own = this.current().filter((it) => it.workspace === workspace);
      for (const stored of own) if (stored.id === id) discard(stored);
      store({ folder: this.folder, id, workspace, undone: false }, packed, own[0]);
      let total = packed.size;
      for (const [index, stored] of own.filter((it) => it.id !== id).entries()) {
        total += stored.size;
        if (index + 1 >= MAX_WAITING || total > MAX_BYTES) discard(stored);
      }
      return true;
    } catch {
      return false;
    }
  }

  /** Removes the plan with this id, which is worked out only if needed, and all whose time is up. Never throws. */
  forget(id: () => string | undefined): void {
    try {
      const all = this.current();
      const answered = all.length > 0 ? id() : undefined;
      for (const stored of all) if (stored.id === answered) discard(stored);
    } catch {
      // One that stays can do no more than was shown of it.
    }
  }

  ids(): string[] {
    return this.current().map(({ id }) => id);
  }

  /** Newest first, and only those with this id if one is given. A damaged one is left out. */
  list(id?: string): Waiting[] {
    return this.current()
      .filter((stored) => stored.id === (id ?? stored.id))
      .flatMap((stored) => {
        const ask = id === undefined ? loadIfPossible(stored) : load<Ask>(stored);
        const after = (ms: number) => new Date(timeOf(stored) + ms).toISOString();
        return ask ? { ...ask, id: stored.id, time: after(0), expires: after(WAITS_FOR_MS) } : [];
      });
  }

  private current(): Stored[] {
    return storedIn(this.folder).filter((stored) => {
      const isOver = timeOf(stored) + WAITS_FOR_MS <= Date.now();
      if (isOver) discard(stored);
      return !isOver;
    });
  }
}
