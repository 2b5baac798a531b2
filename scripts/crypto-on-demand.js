// Stands for "node:crypto" in the command's bundle. It takes 2.5 ms to load, which a refusal need not pay, and which a
// commit can spend while its journal is flushed.
// biome-ignore lint/style/useNodejsImportProtocol: that name leads back here
const crypto = () => require("crypto");

export const createHash = (algorithm) => crypto().createHash(algorithm);
export const randomUUID = () => crypto().randomUUID();
