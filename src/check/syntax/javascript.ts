import { type ParseError, type ParserOptions, type ParserPlugin, parse } from "./babel.js";
import { CLEAN, errorAt, inAnyDialect, type Parsed, type Parser } from "./parsed.js";

/** Proposals that Node, TypeScript or common bundlers accept. */
const PROPOSALS: ParserPlugin[] = ["decoratorAutoAccessors", "deferredImportEvaluation", "sourcePhaseImports"];

/** Only the older form decorates parameters, and only the standard one allows `export @sealed class`. */
const DECORATORS: ParserPlugin[] = ["decorators-legacy", "decorators"];

/** Babel does not model how TypeScript merges declarations or what is ambient, and so reports these in valid files. */
const NEEDS_TYPES = ["VarRedeclaration", "ModuleExportUndefined", "DuplicateExport", "DuplicateDefaultExport"];

export const parseJavaScript: Parser = ({ path, text }) => {
  const usesFlow = /^[ \t/*]*@(?:no)?flow\b/m.test(text);
  const plain = usesFlow ? undefined : parseWith(path, text, ["jsx"]);
  if (plain?.kind === "clean") return plain;

  const typed = parseWith(path, text, ["jsx", ["flow", { all: true }]]);
  if (plain === undefined) return typed;
  if (typed.kind === "clean") return { kind: "unknown", reason: "it has type annotations, which Node does not accept" };
  return inAnyDialect([plain, typed], (parsed) => parsed);
};

export const parseTypeScript: Parser = ({ path, text }) => {
  const typescript: ParserPlugin = ["typescript", { dts: /\.d\.(?:[^./\\]+\.)?[cm]?ts$/i.test(path) }];
  // In a .ts file, `<T>x` is a cast and never JSX.
  return parseWith(path, text, /x$/i.test(path) ? [typescript, "jsx"] : [typescript], NEEDS_TYPES);
};

function parseWith(path: string, text: string, plugins: ParserPlugin[], ignored: readonly string[] = []): Parsed {
  // A bundler may read a .js file either way, whatever package.json says.
  const sourceTypes = /\.mjs$/i.test(path) ? ["module"] : /\.cjs$/i.test(path) ? ["commonjs"] : ["module", "commonjs"];
  const decorators = /(?:^|[\s(,])@[\w$(]/.test(text) ? DECORATORS : DECORATORS.slice(0, 1);
  const dialects = sourceTypes.flatMap((sourceType) =>
    decorators.map((decorator) => ({ sourceType, plugins: [...plugins, ...PROPOSALS, decorator] }) as ParserOptions),
  );
  return inAnyDialect(dialects, (options) => {
    // Going on past an error is slow where there are thousands, and only of use if the first is one to ignore.
    const read = (errorRecovery: boolean) => attempt(text, { ...options, errorRecovery, tokens: /\.tsx$/i.test(path) });
    const counts = ({ reasonCode }: ParseError) => !ignored.includes(reasonCode);
    const first = read(false);
    const { errors, tokens } = (first.errors ?? []).every(counts) ? first : read(true);
    const error = errors?.find(counts);
    if (!error) return strayInJsx(text, tokens ?? []);
    const { line, column } = error.loc;
    return { kind: "error", line, column: column + 1, message: error.message.replace(/\.? \(\d+:\d+\)$/, "") };
  });
}

interface Token {
  readonly type: { readonly label?: string };
  readonly start: number;
  readonly end: number;
}

function attempt(text: string, options: ParserOptions): { errors?: ParseError[] | null; tokens?: Token[] | null } {
  try {
    return parse(text, { ...options, attachComment: false });
  } catch (error) {
    if (error instanceof SyntaxError) return { errors: [error as ParseError] };
    throw error;
  }
}

/** Babel takes `<p>name}</p>` for text. TypeScript refuses it. */
function strayInJsx(text: string, tokens: readonly Token[]): Parsed {
  for (const { type, start, end } of tokens) {
    const stray = type.label === "jsxText" && /[}>]/.exec(text.slice(start, end));
    if (stray) return errorAt(text, start + stray.index, `unexpected "${stray[0]}" in JSX text`);
  }
  return CLEAN;
}
