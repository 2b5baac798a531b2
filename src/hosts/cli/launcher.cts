// Starts a command from its bundles with V8's code cache, which saves most of the time that Node would spend compiling.
// It is CommonJS because Node starts that sooner, and it loads no more of Node than it must.
import fs = require("node:fs");
import vm = require("node:vm");

type Commands = typeof import("./main.js");

/** Set by the build: a hash of the bundles, and the engine that made the packed caches. */
declare const BUILD_ID: string;
declare const BUILT_FOR: string;

const MAX_AGE_MS = 30 * 24 * 3600 * 1000;
/** scripts/bundle-command.mjs says what each holds. */
const BUNDLES = ["core", "rest"];

/** Gives a function that loads each bundle once. A bundle's cache is named `${caches}NAME.cache`. */
function loader(folder: string, caches: string) {
  const loaded: Record<string, { exports: unknown; script: vm.Script }> = {};
  function requireAny(id: string): unknown {
    const name = BUNDLES.find((it) => id === `./${it}.js`);
    return name ? load(name).exports : require(id);
  }
  function load(name: string) {
    if (loaded[name]) return loaded[name];
    const filename = `${folder}/${name}.js`;
    const options: vm.ScriptOptions = { filename };
    try {
      options.cachedData = fs.readFileSync(`${caches}${name}.cache`);
    } catch {}
    const bundle = { exports: {}, script: new vm.Script(fs.readFileSync(filename, "latin1"), options) };
    loaded[name] = bundle;
    bundle.script.runInThisContext()(bundle, requireAny);
    return bundle;
  }
  return load;
}

/** A cache fits one V8 only. For another it is kept in the state folder, where no patch may put code unasked. */
function launch(folder: string, command: "patchgate" | "applyPatchCommand"): void {
  // V8 also rejects a cache that was made under other flags, of which --max-old-space-size is the common one.
  const flags = process.env.NODE_OPTIONS?.includes("--max") ? "-flags" : "";
  const engine = `${process.versions.v8}-${process.arch}${flags}`;
  const own = engine === BUILT_FOR ? undefined : `${require("../../fs/state-folder-path.js").stateFolder()}/code`;
  const caches = own ? `${own}/${BUILD_ID}-${engine}-` : `${folder}/`;
  const load = loader(folder, caches);
  const core = load("core");
  const commands = core.exports as Commands;
  commands[command](process.argv.slice(2)).then((code) => {
    if (own && core.script.cachedDataRejected !== false && commands.isWorthCaching()) save(load, own, caches);
    process.exit(code);
  });
}

/** V8 trusts a cache's bytes, so it gets its name only once it is whole. Without one the command is only slower. */
function save(load: ReturnType<typeof loader>, folder: string, caches: string): void {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const path of fs.readdirSync(folder).map((name) => `${folder}/${name}`))
      if (Date.now() - fs.statSync(path).mtimeMs > MAX_AGE_MS) fs.unlinkSync(path);
    // The core's comes last, since it stands for both.
    for (const name of BUNDLES.toReversed()) {
      const cache = `${caches}${name}.cache`;
      fs.writeFileSync(`${cache}.${process.pid}`, load(name).script.createCachedData(), { mode: 0o600, flush: true });
      fs.renameSync(`${cache}.${process.pid}`, cache);
    }
  } catch {}
}

export = { loader, launch };
