// node bench/early.mjs NAME: prints Codex's and the library's times in a process that has hardly warmed up.
import { contendersOn, medians } from "./contenders.mjs";
import { WORKLOADS } from "./workloads.mjs";

const { codex, library } = contendersOn(WORKLOADS.find(({ name }) => name === process.argv[2]).make());
console.log(JSON.stringify(await medians([codex, library], { warmUps: 2, runs: 7 })));
