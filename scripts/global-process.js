// Stands for "node:process" in a bundle. Importing that reads every property, and on Windows libuv aborts when
// `process.title` is read while the console has none.
export default process;
