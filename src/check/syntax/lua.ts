import luaparse from "luaparse";
import { CLEAN, inAnyDialect, type Parser } from "./parsed.js";

/** All that Lua 5.4 adds to the grammar, as in `local file <close> = …`. luaparse stops at 5.3. */
const ATTRIBUTE = /(?<=\w[ \t]?)<[ \t]*(?:const|close)[ \t]*>/g;

export const parseLua: Parser = ({ text }) => {
  // Lua skips a first line that starts with "#".
  const source = text.replace(/^#.*/, "").replace(ATTRIBUTE, (attribute) => " ".repeat(attribute.length));
  return inAnyDialect(["5.3", "LuaJIT", "5.1"] as const, (luaVersion) => {
    try {
      luaparse.parse(source, { luaVersion, comments: false });
      return CLEAN;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      const { line, column, message } = error as SyntaxError & { line: number; column: number };
      return { kind: "error", line, column: column + 1, message: message.replace(/^\[\d+:\d+\] /, "") };
    }
  });
};
