import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { type ApplyOptions, openWorkspace } from "../../index.js";
import { STOP_SIGNALS } from "../signals.js";
import { StdioServerTransport, serveStdio } from "./mcp-sdk.js";
import { createServer } from "./server.js";
import { Service } from "./service.js";

const MESSAGE_MARGIN_BYTES = 16 * 2 ** 20;

/** Serves until stdin closes or a signal comes, and never resolves during a commit. Throws `PatchError` for bad options. */
export async function serve(options: ApplyOptions, onerror: (error: Error) => void): Promise<void> {
  const { limits } = await openWorkspace(options);
  const service = new Service(options);
  // JSON's escapes can double a patch. A longer message ends the connection, so one just over the limit must still fit.
  const maxBufferSize = 2 * limits.patchBytes + MESSAGE_MARGIN_BYTES;

  await new Promise<void>((resolve) => {
    const stop = () => resolve(service.close());
    class Transport extends StdioServerTransport {
      override close(): Promise<void> {
        stop();
        return super.close();
      }
    }
    const input = Readable.from(inWholeLines(process.stdin, maxBufferSize));
    serveStdio(() => createServer(service), {
      transport: new Transport(input, process.stdout, { maxBufferSize }),
      onerror,
    });
    for (const signal of STOP_SIGNALS) process.on(signal, stop);
  });
  // Lets the SDK send the last call's answer.
  await setImmediate();
}

/** The SDK copies its whole buffer for each piece that it is given, which is quadratic in a long message. */
async function* inWholeLines(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of input) {
    pieces.push(piece);
    size += piece.length;
    if (!piece.includes("\n") && size <= maxBytes) continue;
    yield Buffer.concat(pieces);
    [pieces, size] = [[], 0];
  }
}
