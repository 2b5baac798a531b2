// A template has the extension of the file that it will become, and need not parse until then.
import type { CheckedFile } from "../port.js";
import type { ParseError } from "./parsed.js";

/** Tags that are unlikely to be anything else: Jinja's and Liquid's statements, ERB's and EJS's, Helm's, Cookiecutter's. */
const TAG =
  /\{%[-+ ]|<%[-=_ ]|\{\{-? *(?:\.[A-Z]|cookiecutter\.|(?:if|range|with|include|define|toYaml) |end\b)|\{\{- /;

/** In such a place, any `{{` is taken for a tag. Elsewhere it may be the mistake, as in Ansible's `a: {{ b }}/c`. */
const TEMPLATE_FOLDER = /\{\{|templates?[/\\]/i;

/** Whether the parser stopped at a template's tag, or on the line after one. */
export function stoppedAtTag({ path, text }: CheckedFile, { line }: ParseError): boolean {
  const near = text
    .split(/\r\n?|\n/, line)
    .slice(-2)
    .join("\n");
  return TAG.test(near) || (TEMPLATE_FOLDER.test(path) && near.includes("{{"));
}
