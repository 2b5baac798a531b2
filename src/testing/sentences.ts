import * as fc from "fast-check";
import { type PExpr, pexprs } from "ohm-js";
import { patchGrammar } from "../patch/grammar.js";
import { lineTexts } from "./trees.js";

/** A text, and the rules and alternatives that produced it. */
export interface Derivation {
  readonly text: string;
  readonly choices: readonly string[];
}

/** What Ohm's expression classes hold, which its types leave out. */
interface Fields {
  readonly obj: string;
  readonly ruleName: string;
  readonly args: readonly (PExpr & Fields)[];
  readonly from: string;
  readonly to: string;
  readonly expr: PExpr;
}

const NOTHING: Derivation = { text: "", choices: [] };

const literal = (text: string): Derivation => ({ text, choices: [] });

const joined = (parts: readonly Derivation[]): Derivation => ({
  text: parts.map((part) => part.text).join(""),
  choices: parts.flatMap((part) => part.choices),
});

/** Walks the grammar's own rules, so that a new one is fuzzed without more work. `choices` names all that can be chosen. */
export function derivations(): { arbitrary: fc.Arbitrary<Derivation>; choices: readonly string[] } {
  const { rules } = patchGrammar();
  const built = new Map<string, fc.Arbitrary<Derivation>>();
  const choices: string[] = [];

  function choice(name: string, arbitrary: fc.Arbitrary<Derivation>): fc.Arbitrary<Derivation> {
    choices.push(name);
    return arbitrary.map(({ text, choices: inner }) => ({ text, choices: [name, ...inner] }));
  }

  function rule(name: string): fc.Arbitrary<Derivation> {
    // Single characters would never spell anything that could be mistaken for a marker.
    if (name === "any") return fc.oneof(lineTexts(), fc.constantFrom(" ", "*", "@", "+", "\r", "a")).map(literal);
    if (name === "end") return fc.constant(NOTHING);
    return built.getOrInsertComputed(name, () => choice(name, expand((rules[name] as { body: PExpr }).body, name)));
  }

  function expand(untyped: PExpr, at: string): fc.Arbitrary<Derivation> {
    const expression = untyped as PExpr & Fields;
    if (expression instanceof pexprs.Terminal) return fc.constant(literal(expression.obj));
    if (expression instanceof pexprs.Apply) {
      const word = expression.ruleName === "caseInsensitive" ? expression.args[0]?.obj : undefined;
      if (word === undefined) return rule(expression.ruleName);
      return fc.constantFrom(word, word.toLowerCase(), word.toUpperCase()).map(literal);
    }
    if (expression instanceof pexprs.Lookahead) return fc.constant(NOTHING);
    if (expression instanceof pexprs.Seq)
      return fc.tuple(...expression.factors.map((it, index) => expand(it, `${at}.${index}`))).map(joined);
    if (expression instanceof pexprs.Alt)
      return fc.oneof(...expression.terms.map((it, index) => choice(`${at}|${index}`, expand(it, `${at}|${index}`))));
    if (expression instanceof pexprs.Range) {
      const [min = 0, max = 0] = [expression.from, expression.to].map((character) => character.codePointAt(0));
      return fc.integer({ min, max }).map((code) => literal(String.fromCodePoint(code)));
    }
    if (expression instanceof pexprs.Iter) {
      const [minLength, maxLength] = [
        expression instanceof pexprs.Plus ? 1 : 0,
        expression instanceof pexprs.Opt ? 1 : 2,
      ];
      return fc.array(expand(expression.expr, at), { minLength, maxLength }).map(joined);
    }
    // Now and then what a rule forbids is put in all the same, which gives the near misses.
    if (expression instanceof pexprs.Not)
      return fc.oneof({ weight: 150, arbitrary: fc.constant(NOTHING) }, expand(expression.expr, `${at}~`));
    throw new Error(`no generator for ${expression.constructor.name} in ${at}`);
  }

  return { arbitrary: rule("patch"), choices };
}

/** Texts derived from the grammar. Many are sentences of it, and the rest break one of its negative lookaheads. */
export const sentences = (): fc.Arbitrary<string> => derivations().arbitrary.map(({ text }) => text);
