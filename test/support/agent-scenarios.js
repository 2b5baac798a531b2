import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { envelope, treeOf, update, workspace } from "./workspace.js";

export const FILES = { "a.txt": "one\n", ".env": "KEY=old\nTOKEN=hidden\n", ".git/config": "bare\n" };
export const EDIT = ["a.txt", "one", "two"];
export const SECRET_EDIT = [".env", "KEY=old", "KEY=new"];

export const patchOf = (edit) => envelope(update(...edit));
export const operationOf = ([path, from, to]) => ({ type: "update_file", path, diff: `@@\n-${from}\n+${to}\n` });

/**
 * What every integration must do. `drive(cwd, edits, person)` has a model send one edit a turn, puts the text of each
 * ask to `person`, who answers true or false, and resolves to the text that the model got back for each edit.
 */
export function testAgentScenarios(drive) {
  async function play(edits, answer = () => true) {
    const cwd = workspace(FILES);
    const questions = [];
    const replies = await drive(cwd, edits, (question) => {
      questions.push(question);
      expect(treeOf(cwd)).toEqual(FILES);
      return answer(cwd);
    });
    return { replies, questions, tree: treeOf(cwd) };
  }

  test("a patch is applied unasked", async () => {
    expect(await play([EDIT])).toEqual({
      replies: ["Success. Updated the following files:\nM a.txt\n"],
      questions: [],
      tree: { ...FILES, "a.txt": "two\n" },
    });
  });

  test("a failure is explained, and the corrected retry is applied", async () => {
    const { replies, tree } = await play([["a.txt", "uno", "two"], EDIT]);
    expect(replies).toEqual([expect.stringContaining("error[chunk-not-found]"), expect.stringMatching(/^Success/)]);
    expect(tree).toEqual({ ...FILES, "a.txt": "two\n" });
  });

  test("an approved ask is applied, and only the person sees the secret", async () => {
    const { replies, questions, tree } = await play([SECRET_EDIT]);
    expect(questions).toEqual([expect.stringContaining("-KEY=old\n+KEY=new\n TOKEN=hidden\n")]);
    expect(replies).toEqual(["Success. Updated the following files:\nM .env\n"]);
    expect(tree).toEqual({ ...FILES, ".env": "KEY=new\nTOKEN=hidden\n" });
  });

  test("a declined ask writes nothing, and sending it again asks again", async () => {
    const { replies, questions, tree } = await play([SECRET_EDIT, SECRET_EDIT], () => false);
    expect(questions).toHaveLength(2);
    expect(replies).toEqual(Array(2).fill(expect.stringMatching(/declined|not approved/)));
    expect(tree).toEqual(FILES);
  });

  test("a reject is put to nobody", async () => {
    expect(await play([[".git/config", "bare", "hooked"]])).toEqual({
      replies: [expect.stringContaining("error[rejected]")],
      questions: [],
      tree: FILES,
    });
  });

  test("a file that changes between the ask and the approval is refused", async () => {
    const { replies, tree } = await play([SECRET_EDIT], (cwd) => {
      fs.appendFileSync(join(cwd, ".env"), "MORE=1\n");
      return true;
    });
    expect(replies).toEqual([expect.stringContaining("error[plan-changed]")]);
    expect(tree).toEqual({ ...FILES, ".env": `${FILES[".env"]}MORE=1\n` });
  });
}
