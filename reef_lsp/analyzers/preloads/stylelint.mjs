// With `fix` in a file's configuration, Stylelint says nothing of what it could fix, and newer versions
// rewrite the file. No option overrides that, so each file's configuration is looked at first.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";

/** `--config` names a module, or else a file. */
function located(name) {
  try {
    return createRequire(path.resolve("package.json")).resolve(name);
  } catch {
    return path.resolve(name);
  }
}

async function firstFixed() {
  const text = { type: "string" };
  const options = { config: { ...text, short: "c" }, "config-basedir": text, "stdin-filename": text };
  const { values, positionals } = parseArgs({ options, strict: false });
  const configFile = values.config && located(values.config);
  const configBasedir = values["config-basedir"] && path.resolve(values["config-basedir"]);
  const main = ["mjs", "js"].map((ending) => path.join(script, `../../lib/index.${ending}`)).find((f) => fs.existsSync(f));
  const { default: stylelint } = await import(pathToFileURL(main));
  for (const file of values["stdin-filename"] ? [values["stdin-filename"]] : positionals) {
    // The run itself names what is wrong with a configuration that it finds.
    const found = stylelint.resolveConfig(file, { configFile, configBasedir });
    if ((await (configFile ? found : found.catch(() => undefined)))?.fix) return file;
  }
}

if (/^stylelint\.m?js$/.test(path.basename(script)) && !process.argv.includes("--version")) {
  const file = await firstFixed();
  if (file) {
    fs.writeSync(2, `the configuration of ${path.normalize(file)} turns \`fix\` on, and Reef only reads\n`);
    process.exit(78);
  }
  console.log("reef: nothing is fixed");
}
