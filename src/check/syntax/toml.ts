import { parse, TomlError } from "smol-toml";
import { CLEAN, type Parser } from "./parsed.js";

export const parseToml: Parser = ({ text }) => {
  try {
    parse(text, { integersAsBigInt: "asNeeded" });
    return CLEAN;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message is an excerpt of the file.
    const message = error.message.replace(/^Invalid TOML document: |\n[\s\S]*/g, "");
    return { kind: "error", line: error.line, column: error.column, message };
  }
};
