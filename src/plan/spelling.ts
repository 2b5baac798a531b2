import { basename, dirname, resolve, sep } from "node:path";
import { isInside } from "../fs/paths.js";
import type { FileReader } from "../fs/port.js";
import { PatchError } from "../problem.js";
import { clip } from "../text/words.js";
import { inWorkspace, isWslShare } from "./foreign-paths.js";
import { windowsNameFault, windowsPathFault } from "./windows-names.js";

const MAX_PATH_LENGTH = 4096;
const MAX_NAME_BYTES = 255;

/** "${workspaceFolder}/", "$PWD/", "$(pwd)/", "%CD%\", "<repo>/". Routes such as "$id/" and "[id]/" are real names. */
const VARIABLE =
  /^(?:\$\{[^\\/]+\}+|\$\([^\\/]+\)|\$(?:[A-Z][A-Z\d_]+|env:\w+|workspace\w*|pwd|cwd)|%\w+%|<[\w -]+>|\{\{? ?(?:workspace|cwd|(?:project|repo)_?[rR]oot|root)\w* ?\}\}?)(?=[\\/])/;

/** The path to look up for what a patch spelled. Refuses spellings that would make a file nobody meant. */
export async function checkSpelling(reader: FileReader, cwd: string, spelled: string): Promise<string> {
  const refusal = (fault: string, help: string) =>
    new PatchError({ code: "bad-path", path: spelled, message: `the path "${clip(spelled)}" ${fault}`, help });
  const exists = async (path: string) => (await reader.stat(resolve(cwd, path))) !== undefined;
  const RELATIVE = "give the path from the workspace's root";

  if (spelled === "" || spelled.includes("\0")) throw refusal(spelled ? "holds a NUL character" : "is empty", RELATIVE);
  const tooLong = (name: string) => Buffer.byteLength(name) > MAX_NAME_BYTES;
  if (spelled.length > MAX_PATH_LENGTH || (tooLong(spelled) && spelled.split(/[\\/]/).some(tooLong))) {
    throw refusal("is too long", `keep each name within ${MAX_NAME_BYTES} bytes`);
  }
  if (spelled.startsWith("~/") && !(await exists("~")))
    throw refusal('starts with "~", which only a shell expands', RELATIVE);
  if (/^(["'`]).*\1$/.test(spelled) && !(await exists(spelled)))
    throw refusal("is in quotes", "leave them out, even around spaces");

  const variable = VARIABLE.exec(spelled)?.[0];
  if (variable && !(await exists(variable))) {
    const isRoot = /work|root|project|repo|[cp]wd|%cd%/i.test(variable);
    const help = isRoot ? `use ${spelled.slice(variable.length + 1) || "a path from the workspace's root"}` : RELATIVE;
    throw refusal(
      `starts with ${variable}, which nothing expands`,
      `${help}; for a folder of that name, start with "./"`,
    );
  }

  const own = inWorkspace(cwd, spelled);
  // On Linux, /c/a may be a real file beside the workspace /mnt/c/a.
  if (own !== undefined && !(/^\/[^/]/.test(spelled) && (await exists(spelled.split("/", 3).join("/"))))) return own;

  if (sep === "\\" && reader.onDisk) {
    const fault = windowsPathFault(spelled);
    if (fault) throw refusal(fault, RELATIVE);
    // A name that is there already may be used, if only to delete it.
    for (let at = resolve(cwd, spelled); at !== dirname(at) && !isInside(at, cwd); at = dirname(at)) {
      const fault = windowsNameFault(basename(at));
      if (fault && !(await exists(at))) throw refusal(fault, "choose another name");
    }
  }

  let path = spelled;
  if (sep === "/" && spelled.includes("\\") && !(await exists(spelled))) path = spelled.replaceAll("\\", "/");
  if (sep === "/" && /^[a-z]:\//i.test(path) && !(await exists(path.slice(0, 2))))
    throw refusal("names a Windows drive", RELATIVE);
  if (sep === "/" && isWslShare(path)) throw refusal("names a WSL share, outside the workspace", RELATIVE);
  if (/^[a-z]{3,}:\/\//i.test(path)) throw refusal("is a URL", RELATIVE);
  return path;
}
