import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { interceptShell } from "patchgate";
import { expect, test } from "vitest";
import { lacks } from "../support/programs.js";
import { add, envelope, workspace } from "../support/workspace.js";

const patch = envelope(add("f", "text"));
const call = (opening = "apply_patch <<'EOF'", closing = "EOF\n") => `${opening}\n${patch}${closing}`;

test.each([
  [["apply_patch", patch]],
  [["applypatch", patch]],
  [["bash", "-lc", call()]],
  [["/usr/bin/ZSH", "-c", call("applypatch <<EOF")]],
  [["pwsh", "-Command", call()]],
  [["C:\\Windows\\PowerShell.exe", "-NoProfile", "-Command", call()]],
  [["cmd.exe", "/c", call()]],
])("%j is a patch", (argv) => expect(interceptShell(argv)).toEqual({ kind: "patch", patch }));

test
  .skipIf(lacks("bash"))
  .each([
    call("apply_patch<<END-1", "END-1"),
    call('\n  apply_patch << "a b" ', "a b\n\n"),
    call("apply_patch <<\\EOF"),
    call("apply_patch <<-EOF", "\tEOF"),
    call("cd d && apply_patch <<EOF"),
    call("cd 'a $b'&&\n  apply_patch <<EOF"),
    call('cd "c d" && apply_patch <<EOF'),
    call('cd "e\\f" && apply_patch <<EOF'),
  ])("%j gives the folder and text that bash gives", (script) => {
  const root = workspace({ d: { dir: true }, "a $b": { dir: true }, "c d": { dir: true }, "e\\f": { dir: true } });
  const real = execFileSync("bash", ["-c", `apply_patch() { pwd; cat; }\n${script}`], { cwd: root, encoding: "utf8" });
  const { cwd = ".", patch } = interceptShell(script);
  expect(`${join(root, cwd)}\n${patch}`).toBe(real);
});

test("the body is never expanded, and a script may have CRLF", () => {
  expect(interceptShell("apply_patch <<EOF\n+$HOME `id` \\\nEOF").patch).toBe("+$HOME `id` \\\n");
  expect(interceptShell(call().replaceAll("\n", "\r\n")).patch).toBe(patch.replaceAll("\n", "\r\n"));
});

test.each(
  [
    ...["cd d;", "cd d ||", "cd a && cd b &&", "cd a b &&", "cd &&", "ls &&", "ls\n", "cat |", "A=1"].map((before) =>
      call(`${before} apply_patch <<EOF`),
    ),
    ...["$D", '"$D"', "`pwd`", "$(pwd)", "~", "~/a", "a*", "{a,b}", "-", "'-P'", "''", "#", "a\\ b"].map((folder) =>
      call(`cd ${folder} && apply_patch <<EOF`),
    ),
    ...["<<EOF | cat", "<<EOF && ls", "<<EOF >log", "x <<EOF", "<<<EOF"].map((rest) => call(`apply_patch ${rest}`)),
    ...["EOF\nls", "", " EOF", "EOF; ls", "EOF\nEOF"].map((closing) => call(undefined, closing)),
    call("my_apply_patch <<EOF"),
    [[]],
    [["apply_patch"]],
    [["apply_patch", patch, "more"]],
    [["bash", "-c", call(), "more"]],
    [["python", "-c", call()]],
    [["bash", "-c", 1]],
    null,
  ].map((command) => (Array.isArray(command) ? command : [command])),
)("%j is left to the shell", (command) => expect(interceptShell(command)).toEqual({ kind: "other" }));

test("a huge script is no danger", () => expect(interceptShell(`cd "${"a".repeat(1e7)}`)).toEqual({ kind: "other" }));

test.each([[patch], [[patch]], [["bash", "-lc", `\n${patch}`]]])("%j is a bare patch", (command) =>
  expect(interceptShell(command)).toEqual({ kind: "bare-patch" }),
);
