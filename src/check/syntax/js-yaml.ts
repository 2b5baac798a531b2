// scripts/bundle-parsers.mjs bundles this file. It is version 4, since 5 holds to the standard on indentation inside
// brackets and quotes. libyaml does not, and so over 1% of real files do not either.
export { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
