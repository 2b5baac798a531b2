import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { MIB } from "../../limits.js";
import { openContext } from "../../workspace/context.js";
import type { ApplyOptions } from "../../workspace/options.js";
import { Editor } from "./editor.js";
import { StdioServerTransport, serveStdio } from "./mcp-sdk.js";
import { createServer } from "./server.js";

/** Serves until stdin closes or a signal comes, and never resolves during a commit. Throws `PatchError` for bad options. */
export async function serve(options: ApplyOptions, onerror: (error: Error) => void): Promise<void> {
  const { limits } = await openContext(options);
  const editor = new Editor(options);
  // JSON's escapes can double a patch. A longer message ends the connection, so one just over the limit must still fit.
  const maxBufferSize = 2 * limits.patchBytes + 16 * MIB;

  await new Promise<void>((resolve) => {
    const stop = () => resolve(editor.close());
    class Transport extends StdioServerTransport {
      override close(): Promise<void> {
        stop();
        return super.close();
      }
    }
    const input = Readable.from(inWholeLines(process.stdin, maxBufferSize));
    serveStdio(() => createServer(editor), {
      transport: new Transport(input, process.stdout, { maxBufferSize }),
      onerror,
    });
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  });
  // Lets the SDK send the last call's answer.
  await setImmediate();
}

/** The SDK copies its whole buffer for each piece that it is given, which is quadratic in a long message. */
async function* inWholeLines(input: AsyncIterable<Buffer>, mostBytes: number): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of input) {
    pieces.push(piece);
    size += piece.length;
    if (!piece.includes("\n") && size <= mostBytes) continue;
    yield Buffer.concat(pieces);
    [pieces, size] = [[], 0];
  }
}
