export { type PatchEditor, type PatchFunction, patchEditor, patchFunction } from "./agents/agents-sdk.js";
export type { AdapterOptions, PlanStore, Question, Target } from "./agents/gate.js";
export {
  type AnswerOptions,
  type Answers,
  answerPatchCalls,
  builtInTool,
  type CallOutput,
  customTool,
  functionTool,
  type ModelResponse,
} from "./agents/responses.js";
