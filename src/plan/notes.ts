import type { UpdateFile } from "../patch/patch.js";
import type { Tolerance } from "../place/target.js";
import type { Landing } from "../place/update.js";
import type { Note } from "../problem.js";
import { listOf } from "../text/words.js";

const FORGIVEN: Readonly<Record<Tolerance, string | undefined>> = {
  exact: undefined,
  "trailing-space": "matched apart from trailing space",
  indentation: "matched apart from indentation",
  typography: "matched apart from spacing, typographic punctuation or accents",
  wrapping: "matched lines that the file wraps differently",
  escapes: "matched apart from backslashes",
  garbled: "matched apart from garbled text",
  "stale-context": "matched apart from some context; check that it is the place meant",
};

/** One note for each kind of surprise in a file, however many chunks had it. */
export function updateNotes({ path, chunks, moveTo }: UpdateFile, landings: readonly Landing[]): Note[] {
  const onlyContext = chunks.every(({ lines }) => lines.every(({ kind }) => kind === "context"));
  if (onlyContext && landings.length > 0 && moveTo === undefined) {
    return [{ code: "unchanged", path, message: `the Update of ${path} has no line that starts with "+" or "-"` }];
  }
  const groups = new Map<string, { code: Note["code"]; members: Landing[] }>();
  const group = (code: Note["code"], what: string, landing: Landing) => {
    if (!groups.get(what)?.members.push(landing)) groups.set(what, { code, members: [landing] });
  };
  for (const landing of landings) {
    const forgiven = FORGIVEN[landing.tolerance];
    if (forgiven)
      group("loose-match", landing.reindented ? `${forgiven}; added lines were re-indented` : forgiven, landing);
    if (landing.reordered) group("reordered", "came out of order", landing);
  }
  return [...groups].map(([what, { code, members }]) => {
    const which = listOf(
      members.map(({ chunk, line }) => `${chunk} (line ${line})`),
      4,
    );
    return { code, path, message: `${path}: chunk${members.length > 1 ? "s" : ""} ${which} ${what}` };
  });
}
