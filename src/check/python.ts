import { neutralPlace, runToEnd, Unavailable } from "./child.js";
import { GAVE_UP, type Parsed } from "./parsed.js";
import type { CheckedFile } from "./port.js";

// It takes bytes, so that Python applies its own rules for a BOM and a coding line. compile() runs nothing.
const SCRIPT = `
import binascii, json, sys

def parse(source):
    try:
        compile(source, "<patchgate>", "exec", dont_inherit=True)
        return {"kind": "clean"}
    except SyntaxError as error:
        place = {"line": error.lineno, "column": error.offset}
        return dict({key: value for key, value in place.items() if (value or 0) > 0}, kind="error", message=error.msg)
    except ValueError as error:
        return {"kind": "error", "message": str(error)}
    except (MemoryError, RecursionError):
        return None

json.dump([parse(binascii.a2b_base64(line)) for line in sys.stdin], sys.stdout)
`;

/** -I and -S keep the workspace, PYTHONPATH and site packages out of imports; -B writes no bytecode. */
const COMMAND = ["python3", "-I", "-S", "-B", "-W", "ignore", "-c", SCRIPT];

export async function parsePython(files: readonly CheckedFile[], signal: AbortSignal): Promise<Parsed[]> {
  const input = files.map(({ bytes }) => `${bytes.toString("base64")}\n`).join("");
  const { code, stdout, ending } = await runToEnd(COMMAND, neutralPlace(), input, signal);
  if (code !== 0) throw new Unavailable(ending);
  return (JSON.parse(stdout) as (Parsed | null)[]).map((answer) => answer ?? GAVE_UP);
}
