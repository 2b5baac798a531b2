import {
  type ApplyOptions,
  openWorkspace,
  type PatchInput,
  type PrepareOptions,
  type Proposal,
  type Session,
} from "../../index.js";
import { hostSession } from "../agents/host-session.js";

/** A server's changes in one workspace, under one policy. */
export class Editor {
  private readonly session: Session;
  private hasApplied = false;

  constructor(readonly options: ApplyOptions & { readonly cwd: string }) {
    this.session = hostSession(options);
    this.session.subscribe(() => {
      this.hasApplied = true;
    });
  }

  prepare(input: PatchInput, call: PrepareOptions): Promise<Proposal> {
    return this.session.prepare(input, call);
  }

  /** Takes back its own patches. One that has made none turns to the history, where the last may be anyone's, so it asks. */
  async prepareUndo(call: PrepareOptions): Promise<Proposal> {
    if (this.hasApplied || !this.options.history) return this.session.prepareUndo(call);
    return (await openWorkspace(this.options)).prepareUndo({ ...call, notOwn: true });
  }

  close(): Promise<void> {
    return this.session.close();
  }
}
