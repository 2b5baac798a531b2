import type { ServerSpec } from "../../policy/policy.js";
import type { Checker } from "../port.js";
import { orUnavailable } from "./child.js";
import { externalChecker } from "./external.js";
import type { LspClient } from "./lsp-client.js";

export type LanguageServerOptions = Omit<ServerSpec, "type">;

/** Asks a language server on stdio. It starts with the first file that it handles, and lasts as long as the session. */
export function languageServer(options: LanguageServerOptions): Checker {
  return externalChecker({ ...options, type: "server" }, (cwd) => {
    const client: Promise<LspClient> = import("./lsp-client.js").then(({ LspClient }) => new LspClient(options, cwd));
    return {
      check: async (request) => orUnavailable((await client).check(request)),
      changed: async (changes) => (await client).changed(changes),
      close: async () => (await client).close(),
    };
  });
}
