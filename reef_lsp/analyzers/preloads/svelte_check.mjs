// With TypeScript 7, svelte-check patches the installed Svelte, and another process reads the files.
import { createRequire } from "node:module";
import path from "node:path";

let version = "";
try {
  ({ version } = createRequire(path.resolve("package.json"))("typescript/package.json"));
} catch {
  // It says itself that TypeScript is missing.
}
if (parseInt(version) >= 7 && !process.argv.includes("--version")) {
  console.error(`Reef cannot run it with TypeScript ${version}, only with 5 or 6`);
  process.exit(2);
}
