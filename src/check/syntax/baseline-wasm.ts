// V8 spends seconds optimising Ruff's WebAssembly in the background, and a process cannot exit until that is done.
// The flags that stop it hold for the whole process, so they are set only in the command, which owns its process.

/** Set by the build, in the command's bundle. */
declare const IS_COMMAND: true | undefined;

if (typeof IS_COMMAND !== "undefined")
  process.getBuiltinModule("node:v8").setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
