// npm run test:windows: runs test/windows with Windows Node. Elsewhere that takes Wine, and WINDOWS_NODE set to a node.exe.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

process.chdir(dirname(import.meta.dirname));
const ARGS = ["--test-reporter=spec", "test/windows/suite.js"];

function underWine() {
  const wine = ["wine64", "/usr/lib/wine/wine64", "wine"].find((name) => !spawnSync(name, ["--version"]).error);
  const node = process.env.WINDOWS_NODE;
  if (!wine || !node || !fs.existsSync(node)) {
    console.error("This needs Wine, and WINDOWS_NODE set to the path of a node.exe: see docs/platforms.md.");
    return 2;
  }
  using scratch = fs.mkdtempDisposableSync(join(tmpdir(), "patchgate-wine-"));
  const env = {
    ...process.env,
    WINEPREFIX: resolve("node_modules/.cache/wine"),
    WINEDEBUG: "-all",
    WINEDLLOVERRIDES: "mscoree=;mshtml=",
    LC_ALL: "C.UTF-8",
  };
  if (!fs.existsSync(env.WINEPREFIX)) {
    fs.mkdirSync(env.WINEPREFIX, { recursive: true });
    spawnSync(wine, ["winecfg", "-v", "win10"], { env, stdio: "ignore" });
  }
  // Under Wine, Node cannot write to a Unix pipe.
  const log = fs.openSync(join(scratch.path, "log"), "w");
  const { status } = spawnSync(wine, [node, ...ARGS], { env, stdio: ["ignore", log, log] });
  console.log(fs.readFileSync(join(scratch.path, "log"), "utf8"));
  return status;
}

const native = () => spawnSync(process.execPath, ARGS, { stdio: "inherit" }).status;
process.exitCode = (process.platform === "win32" ? native() : underWine()) ?? 1;
