// Starts a command from the bundle with V8's code cache, which saves most of the time that Node would spend compiling.
// It is CommonJS because Node starts that sooner. V8 ignores a cache that another version made.
import fs = require("node:fs");
import vm = require("node:vm");

type Commands = typeof import("./main.js");

function load(folder: string): { commands: Commands; script: vm.Script } {
  const filename = `${folder}/bundle.js`;
  const cache = `${folder}/bundle.cache`;
  const source = `(function (module, require) {${fs.readFileSync(filename, "latin1")}\n})`;
  const script = new vm.Script(
    source,
    fs.existsSync(cache) ? { filename, cachedData: fs.readFileSync(cache) } : { filename },
  );
  const bundle = { exports: {} };
  script.runInThisContext()(bundle, require);
  return { commands: bundle.exports as Commands, script };
}

function launch(folder: string, command: keyof Commands): void {
  load(folder)
    .commands[command](process.argv.slice(2))
    .then((code) => process.exit(code));
}

export = { load, launch };
