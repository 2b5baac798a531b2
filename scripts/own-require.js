// Stands for "node:module" in the command's bundle, which has a `require` already and need not load that module.
export const createRequire = () => require;
