// Ohm needs about 4 s and 700 MB to match 1 MB, so the rules for single lines are compiled to regular expressions.
// A regular expression backtracks where a PEG does not; a property test holds the two equal for this grammar.
import { pexprs } from "ohm-js";

/** The rules whose text the assembler needs. Each becomes a named group. */
const FIELDS = new Set(["path", "anchor", "oldStart", "oldCount", "scope"]);

const escaped = (text) =>
  text.replace(/[^ -~]|[\\^$.*+?()[\]{}|/-]/g, (character) =>
    /[ -~]/.test(character) ? `\\${character}` : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** `set` is the inside of a character class, for an expression that matches exactly one character. */
const oneOf = (set, sample) => ({ pattern: `[${set}]`, set, sample });

/** Each alternative of the rule `line`, in order: its name, its pattern, a shortest line that matches it, and any sure first character. */
export function compileLines(grammar) {
  function compile(expression, args) {
    if (expression instanceof pexprs.Param) return args[expression.index];
    if (expression instanceof pexprs.Apply) return apply(expression, args);
    if (expression instanceof pexprs.Terminal) {
      const text = expression.obj;
      return { pattern: escaped(text), sample: text, first: text[0], ...(text.length === 1 && { set: escaped(text) }) };
    }
    if (expression instanceof pexprs.Range) return oneOf(`${expression.from}-${expression.to}`, expression.from);
    if (expression instanceof pexprs.Alt) return choice(expression.terms.map((term) => compile(term, args)));
    if (expression instanceof pexprs.Seq) return sequence(expression.factors.map((factor) => compile(factor, args)));
    const inner = compile(expression.expr, args);
    if (expression instanceof pexprs.Not)
      return { pattern: `(?!${inner.pattern})`, sample: "", excluded: inner.set, isLookahead: true };
    if (expression instanceof pexprs.Iter) return repetition(inner, expression.operator);
    throw new Error(`a rule for a line cannot hold ${expression}`);
  }

  function apply({ ruleName, args: passed }, args) {
    if (ruleName === "any") return { pattern: "[^]", sample: "_", isAny: true };
    const values = passed.map((argument) => compile(argument, args));
    if (ruleName === "caseInsensitive") {
      const [{ pattern, sample }] = values;
      return { pattern: pattern.replace(/[a-z]/gi, (it) => `[${it.toUpperCase()}${it.toLowerCase()}]`), sample };
    }
    const body = compile(grammar.rules[ruleName].body, values);
    // With text after it, the sample of a malformed marker is not a well-formed one.
    if (ruleName === "rest") return { ...body, sample: "_\n" };
    return FIELDS.has(ruleName) ? { pattern: `(?<${ruleName}>${body.pattern})`, sample: body.sample } : body;
  }

  return grammar.rules.line.body.terms.map((term) => {
    const { pattern, sample, first } = compile(term, []);
    return { name: String(term).replace(/^line_/, ""), pattern, sample, first };
  });
}

function choice(terms) {
  const { sample } = terms[0];
  if (terms.every(({ set }) => set)) return oneOf(terms.map(({ set }) => set).join(""), sample);
  return { pattern: `(?:${terms.map(({ pattern }) => pattern).join("|")})`, sample };
}

function sequence(factors) {
  // As a character class, `~"\n" any` repeats over megabytes without a stack.
  const [first, second] = factors;
  if (factors.length === 2 && first.excluded && second.isAny)
    return { pattern: `[^${first.excluded}]`, sample: second.sample };
  return {
    pattern: factors.map((it) => it.pattern).join(""),
    sample: factors.map((it) => it.sample).join(""),
    first: factors.find(({ isLookahead }) => !isLookahead)?.first,
  };
}

function repetition({ pattern, set, sample }, operator) {
  // A PEG gives nothing back: in `pad* path`, the path cannot be the last space.
  const greedy = set && operator !== "?" ? `(?![${set}])` : "";
  return { pattern: `(?:${pattern})${operator}${greedy}`, sample: operator === "+" ? sample : "" };
}
