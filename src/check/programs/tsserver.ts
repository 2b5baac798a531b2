// typescript-language-server only pushes, in several steps with no end marker, and the first step is often empty.
// But it passes requests on to tsserver, which answers once it has checked the file.
import type { ServerCapabilities } from "vscode-languageserver-protocol";
import type { Diagnostic } from "../port.js";
import { Unavailable } from "./child.js";
import { type LspConnection, uriOf } from "./lsp-connection.js";

const COMMAND = "typescript.tsserverRequest";

interface TsserverResponse {
  readonly body?: readonly { start: { line: number; offset: number }; text: string; category: string; code?: number }[];
}

export const offersTsserver = ({ executeCommandProvider }: ServerCapabilities): boolean =>
  executeCommandProvider?.commands.includes(COMMAND) ?? false;

export async function askTsserver(connection: LspConnection, paths: readonly string[]): Promise<Diagnostic[]> {
  const errors: Diagnostic[][] = [];
  for (const path of paths) {
    for (const request of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
      const params = { command: COMMAND, arguments: [request, { file: uriOf(path) }] };
      const response = await connection.request<TsserverResponse | null>("workspace/executeCommand", params);
      if (!response?.body) throw new Unavailable("tsserver gave no answer");
      errors.push(
        response.body
          .filter(({ category }) => category === "error")
          .map(({ start, text, code }) => ({
            path,
            line: start.line,
            column: start.offset,
            message: text,
            code: code?.toString(),
          })),
      );
    }
  }
  return errors.flat();
}
