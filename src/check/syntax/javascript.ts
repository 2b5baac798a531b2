import { type ParseError, type ParserOptions, type ParserPlugin, parse } from "./babel.js";
import { CLEAN, inAnyDialect, type Parsed, type Parser } from "./parsed.js";

/** Proposals that Node, TypeScript or common bundlers accept. */
const PROPOSALS: ParserPlugin[] = ["decoratorAutoAccessors", "deferredImportEvaluation", "sourcePhaseImports"];

/** Only the older form decorates parameters, and only the standard one allows `export @sealed class`. */
const DECORATORS: ParserPlugin[] = ["decorators-legacy", "decorators"];

type BabelError = ParseError & { readonly syntaxPlugin?: string };

const nameOf = ({ syntaxPlugin, reasonCode }: BabelError): string =>
  syntaxPlugin ? `${syntaxPlugin} ${reasonCode}` : reasonCode;

const VALID_IN_TYPESCRIPT = [
  // Babel does not model how TypeScript merges declarations, or what is ambient.
  ...["VarRedeclaration", "ModuleExportUndefined", "DuplicateExport", "DuplicateDefaultExport"],
  // TypeScript 5 takes `module A {}` for a namespace.
  "typescript InlineModuleDeclarationMustUseString",
];

/** esbuild and Babel 7 take `<p>a -> b</p>` and `<p>{a, b}</p>`. */
const VALID_IN_JSX = ["jsx UnexpectedToken", "jsx UnexpectedSequenceExpression"];

/** TypeScript 5 and bundlers take `assert` for the `with` of an import. Babel cannot, so it reads that, at the same length. */
const respelled = (text: string): string => text.replace(/(["'][ \t]*)assert(?=[ \t]*\{)/g, "$1with  ");

export const parseJavaScript: Parser = ({ path, text }) => {
  const usesFlow = /^[ \t/*]*@(?:no)?flow\b/m.test(text);
  const plain = usesFlow ? undefined : parseWith(path, text, ["jsx"], VALID_IN_JSX);
  if (plain?.kind === "clean") return plain;

  const typed = parseWith(path, text, ["jsx", ["flow", { all: true }]], VALID_IN_JSX);
  if (plain === undefined) return typed;
  if (typed.kind === "clean") return { kind: "unknown", reason: "it has type annotations, which Node does not accept" };
  return inAnyDialect([plain, typed], (parsed) => parsed);
};

export const parseTypeScript: Parser = ({ path, text }) => {
  const typescript: ParserPlugin = ["typescript", { dts: /\.d\.(?:[^./\\]+\.)?[cm]?ts$/i.test(path) }];
  // In a .ts file, `<T>x` is a cast and never JSX.
  return parseWith(path, text, /x$/i.test(path) ? [typescript, "jsx"] : [typescript], VALID_IN_TYPESCRIPT);
};

function parseWith(path: string, text: string, plugins: ParserPlugin[], ignored: readonly string[]): Parsed {
  // A bundler may read a .js file either way, whatever package.json says.
  const sourceTypes = /\.mjs$/i.test(path) ? ["module"] : /\.cjs$/i.test(path) ? ["commonjs"] : ["module", "commonjs"];
  const decorators = /(?:^|[\s(,])@[\w$(]/.test(text) ? DECORATORS : DECORATORS.slice(0, 1);
  const dialects = sourceTypes.flatMap((sourceType) =>
    decorators.map((decorator) => ({ sourceType, plugins: [...plugins, ...PROPOSALS, decorator] }) as ParserOptions),
  );
  const source = respelled(text);
  return inAnyDialect(dialects, (options) => {
    // Going on past an error is slow where there are thousands, and only of use if the first is one to ignore.
    const read = (errorRecovery: boolean) => errorsIn(source, { ...options, errorRecovery });
    const counts = (error: BabelError) => !ignored.includes(nameOf(error));
    const first = read(false);
    const error = (first.every(counts) ? first : read(true)).find(counts);
    if (!error) return CLEAN;
    const { line, column } = error.loc;
    return { kind: "error", line, column: column + 1, message: error.message.replace(/\.? \(\d+:\d+\)$/, "") };
  });
}

function errorsIn(text: string, options: ParserOptions): readonly BabelError[] {
  try {
    return parse(text, { ...options, attachComment: false }).errors ?? [];
  } catch (error) {
    if (error instanceof SyntaxError) return [error as ParseError];
    throw error;
  }
}
