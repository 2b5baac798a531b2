// What the plug-ins share that run inside a host's process.
import {
  type Answer,
  type CallOptions,
  formatOutcome,
  type PatchInput,
  type Proposal,
  type Session,
  savedGrants,
} from "../../index.js";
import { type FieldNames, howToOverwrite, inToolsWords } from "./edit-tool.js";
import { hostSession, inTurns } from "./host-session.js";

/** Puts a proposal to the host. Undefined means that nobody answered, and leaves an ask waiting. */
type Consult = (proposal: Proposal) => Promise<Answer | undefined>;

export class PluginEditor {
  private readonly session: Session;
  private readonly inTurn = inTurns();

  /** It shares the command's history and saved approvals, so that `patchgate undo` works. */
  constructor(
    cwd: string,
    private readonly names: FieldNames,
  ) {
    this.session = hostSession({ cwd, history: process.env.PATCHGATE_HISTORY !== "off", grants: savedGrants() });
  }

  /** Resolves to the text for the model, or throws it: that is how both hosts are told of a failure. */
  apply(input: PatchInput, call: CallOptions, consult: Consult): Promise<string> {
    return this.inTurn(async () => {
      const proposal = await this.session.prepare(
        input,
        typeof input === "string" ? call : { ...call, howToOverwrite },
      );
      const outcome = await proposal.commit({ consent: await consult(proposal) });
      if (outcome.status === "applied") return formatOutcome(outcome);
      throw new Error(formatOutcome(typeof input === "string" ? outcome : inToolsWords(outcome, this.names)));
    });
  }

  close(): Promise<void> {
    return this.session.close();
  }
}
