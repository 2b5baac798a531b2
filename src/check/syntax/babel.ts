// scripts/bundle-parsers.mjs bundles this file.
export { type ParseError, type ParserOptions, type ParserPlugin, parse } from "@babel/parser";
