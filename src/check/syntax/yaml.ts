import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "./js-yaml.js";
import { CLEAN, errorAt, type Parser } from "./parsed.js";

/** Any tag passes, such as CloudFormation's `!Ref`, and none is acted on. */
const schema = FAILSAFE_SCHEMA.extend(
  (["scalar", "sequence", "mapping"] as const).map((kind) => new Type("", { kind, multi: true })),
);

/** With `json`, a key may be repeated, as many readers allow. */
const OPTIONS = { schema, json: true, maxDepth: Number.POSITIVE_INFINITY };

export const parseYaml: Parser = ({ text }) => {
  try {
    loadAll(text, () => {}, OPTIONS);
    return CLEAN;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return errorAt(text, error.mark.position, error.reason);
  }
};
