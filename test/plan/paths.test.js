import { applyPatch, formatOutcome, MemoryFileSystem } from "patchgate";
import { expect, test } from "vitest";
import { inWorkspace } from "../../src/plan/foreign-paths.js";
import { add, envelope, move } from "../support/workspace.js";

const FILES = ["src/a.js", "第2章/a.md", "My Notes/a.md"];

async function run(cwd, ...sections) {
  const fs = new MemoryFileSystem(Object.fromEntries(FILES.map((path) => [`${cwd}/${path}`, "a\n"])));
  const outcome = await applyPatch(envelope(...sections), { cwd, fs });
  return { ...outcome, said: formatOutcome(outcome) };
}

test.each([
  ["$\u007bworkspaceFolder}/src/b.js", "src/b.js"],
  ["$PWD/src/b.js", "src/b.js"],
  ["$(pwd)/src/b.js", "src/b.js"],
  ["%CD%\\b.js", "b.js"],
  ["<project root>/b.js", "b.js"],
  ["{{workspace}}/b.js", "b.js"],
  ["home/ann/shop/b.js", "b.js"],
  ["/home/ann/shop/home/ann/shop/new/b.js", "new/b.js"],
  ["shop/src/b.js", "src/b.js"],
  ["ann/shop/src/new/b.js", "src/new/b.js"],
  ["第 2 章/sub/b.md", "第2章/sub/b.md"],
  ["Src/b.js", "src/b.js"],
  ["src /b.js", "src/b.js"],
  ["mynotes/b.md", "My Notes/b.md"],
])("%s is answered with the path to use", async (path, meant) => {
  for (const section of [add(path, "b"), move("My Notes/a.md", path)].slice(0, path.startsWith("my") ? 1 : 2)) {
    const { problems, said } = await run("/home/ann/shop", section);
    expect(problems, said).toMatchObject([{ code: "bad-path", help: expect.stringContaining(`use ${meant}`) }]);
  }
});

test.each([
  ["/home/ann/shop", add("shop/__init__.py", "b")],
  ["/home/ann/shop", add("$id/route.js", "b")],
  ["/home/ann/shop", add("./$HOME/b", "b")],
  ["/home/ann/shop", add("{{cookiecutter.name}}/b", "b")],
  ["/home/ann/shop", `${add("Src/b.js", "b")}\\ As written\n`],
  ["/home/ann/shop", move("src/a.js", "Src/a.js")],
  ["/home/ann/shop", move("src/", "shop/src/")],
  ["/app", add("app/api/main.py", "b")],
])("in %s, %j is meant", async (cwd, section) => {
  const { status, said } = await run(cwd, section);
  expect(status, said).toBe("applied");
});

test.each([
  ["/home/ann/shop", "\\\\wsl$\\Ubuntu\\home\\ann\\shop\\src\\b.js"],
  ["/home/ann/shop", "//wsl.localhost/Ubuntu-22.04/home/ann/shop/src/b.js"],
  ["/home/ann/my shop", "file:///home/ann/my%20shop/src/b.js"],
  ["/mnt/c/Users/ann/shop", "C:\\Users\\Ann\\shop\\src\\b.js"],
  ["/mnt/c/Users/ann/shop", "/c/Users/ann/shop/src/b.js"],
])("in %s, %s is read as the workspace's file", async (cwd, path) => {
  const { files, notes } = await run(cwd, add(path, "b"));
  expect([files, notes]).toMatchObject([[{ path: "src/b.js" }], [{ code: "path-respelled" }]]);
});

test.each(["/c/shop/a", "/mnt/c/shop/a", "/cygdrive/c/Shop/a", "/C:/shop/a", "file:///c%3A/shop/a"])(
  "on Windows, %s is the workspace's file",
  (path) => expect([inWorkspace("C:\\shop", path), inWorkspace("D:\\shop", path)]).toEqual(["a", undefined]),
);

test.each([
  ["\\\\wsl$\\Ubuntu\\home\\ann\\shopping\\b.js", "refused"],
  ["https://example.test/b.js", "refused"],
  ["\\\\wsl$\\Ubuntu\\home\\ann\\shop\\..\\b.js", "ask"],
])("%s is no way out of the workspace", async (path, status) =>
  expect((await run("/home/ann/shop", add(path, "b"))).status).toBe(status),
);
