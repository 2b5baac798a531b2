// Starts a command from the bundle with V8's code cache, which saves most of the time that Node would spend compiling.
// It is CommonJS because Node starts that sooner.
import fs = require("node:fs");
import vm = require("node:vm");

type Commands = typeof import("./main.js");

/** Set by the build: a hash of the bundle, and the engine that made the packed cache. */
declare const BUILD_ID: string;
declare const BUILT_FOR: string;

const MAX_AGE_MS = 30 * 24 * 3600 * 1000;

function load(folder: string, cache: string): { commands: Commands; script: vm.Script } {
  const filename = `${folder}/bundle.js`;
  const source = fs.readFileSync(filename, "latin1");
  const options: vm.ScriptOptions = { filename };
  try {
    options.cachedData = fs.readFileSync(cache);
  } catch {}
  const script = new vm.Script(source, options);
  const bundle = { exports: {} };
  script.runInThisContext()(bundle, require);
  return { commands: bundle.exports as Commands, script };
}

/** A cache fits one V8 only. For another it is kept in the state folder, where no patch may put code unasked. */
function launch(folder: string, command: "patchgate" | "applyPatchCommand"): void {
  // V8 also rejects a cache that was made under other flags, of which --max-old-space-size is the common one.
  const flags = process.env.NODE_OPTIONS?.includes("--max") ? "-flags" : "";
  const engine = `${process.versions.v8}-${process.arch}${flags}`;
  const own = engine === BUILT_FOR ? undefined : `${require("../../fs/state-folder-path.js").stateFolder()}/code`;
  const cache = own ? `${own}/${BUILD_ID}-${engine}` : `${folder}/bundle.cache`;
  const { commands, script } = load(folder, cache);
  commands[command](process.argv.slice(2)).then((code) => {
    // A cache holds the functions that have run, so it is taken after a patch.
    if (own && script.cachedDataRejected !== false && commands.hasApplied()) save(script, own, cache);
    process.exit(code);
  });
}

/** V8 trusts a cache's bytes, so it gets its name only once it is whole. Without one the command is only slower. */
function save(script: vm.Script, folder: string, cache: string): void {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const path of fs.readdirSync(folder).map((name) => `${folder}/${name}`))
      if (Date.now() - fs.statSync(path).mtimeMs > MAX_AGE_MS) fs.unlinkSync(path);
    fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { mode: 0o600, flush: true });
    fs.renameSync(`${cache}.${process.pid}`, cache);
  } catch {}
}

export = { load, launch };
