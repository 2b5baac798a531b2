// scripts/bundle-parsers.mjs bundles this file.
export { type Diagnostic, PositionEncoding, Workspace } from "@astral-sh/ruff-wasm-nodejs";
