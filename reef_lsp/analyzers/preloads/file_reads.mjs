// Names each file that a Node program reads, for those that do not say what they checked.
// The file that REEF_UNSAVED names is read from stdin instead.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";

const { readFileSync, realpathSync } = fs;
const unsaved = process.env.REEF_UNSAVED && realpathSync(process.env.REEF_UNSAVED);
let text;

/** Returns the unsaved text, if it stands in for this file. */
function note(name, options) {
  if (typeof name !== "string" || /[\\/]node_modules[\\/]|\n/.test(name)) return undefined;
  // Loading a configuration is not checking it.
  const caller = new Error().stack.split("\n")[3] ?? "";
  if (caller.includes("node:internal/") || !fs.existsSync(name)) return undefined;
  process.stdout.write(`reef: read ${path.resolve(name)}\n`);
  if (realpathSync(name) !== unsaved) return undefined;
  text ??= readFileSync(0);
  return (options?.encoding ?? options) ? text.toString() : text;
}

const { readFile } = fs;
const promised = fs.promises.readFile;
fs.readFileSync = (name, options) => note(name, options) ?? readFileSync(name, options);
fs.promises.readFile = async (name, options) => note(name, options) ?? promised(name, options);
fs.readFile = (name, ...rest) => {
  const own = note(name, rest.length > 1 && rest[0]);
  return own === undefined ? readFile(name, ...rest) : process.nextTick(rest.at(-1), null, own);
};
syncBuiltinESMExports();
process.on("exit", () => process.stdout.write("reef: finished\n"));
