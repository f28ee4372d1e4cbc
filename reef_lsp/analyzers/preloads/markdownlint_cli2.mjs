// Makes markdownlint-cli2 take the arguments and print the JSON of markdownlint-cli, through its API.
// Its command line has no JSON, and cannot keep a configuration from fixing or from writing reports.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";

const CONFIG = /^\.markdownlint(-cli2)?\.(jsonc?|ya?ml|[cm]js)$/;
const script = fs.existsSync(process.argv[1] ?? "") ? fs.realpathSync(process.argv[1]) : "";

/** A folder's configuration adds to those above it, which it reads only if it is started there. */
function outermost() {
  let found = process.cwd();
  const root = fs.realpathSync(process.env.REEF_ROOT);
  for (let folder = found; folder.length >= root.length; folder = path.dirname(folder)) {
    if (fs.readdirSync(folder).some((name) => CONFIG.test(name))) found = folder;
    if (folder === root) break;
  }
  return found;
}

async function run(words) {
  if (words[0] === "--version") {
    const { version } = JSON.parse(fs.readFileSync(path.join(script, "../package.json"), "utf8"));
    console.log(version);
    return 0;
  }
  const library = await import(pathToFileURL(createRequire(script).resolve("markdownlint-cli2")));
  const directory = outermost();
  const options = words.slice(0, words.lastIndexOf("--")).filter((w) => !/^--(json$|config=)/.test(w));
  const files = new Set(words.slice(words.lastIndexOf("--") + 1).map((name) => path.resolve(name)));
  let results = [];
  let linted = 0;
  const lint = (argv) =>
    (library.default ?? library).main({
      directory,
      argv: [...options, ...argv],
      optionsOverride: { fix: false, outputFormatters: [[(said) => void ({ results } = said)]] },
      fs: {
        ...fs,
        readFile(name, ...rest) {
          linted += files.has(path.resolve(name));
          return fs.readFile(name, ...rest);
        },
      },
    });
  // The `globs` of its configuration choose the files, if they have any of these.
  if (!process.env.REEF_UNSAVED) await lint([]);
  if (!linted && !results.length) {
    const names = [...files].map((file) => path.relative(directory, file).replaceAll(path.sep, "/"));
    await lint(["--no-globs", ...names.map((name) => (/[^\w./-]/.test(name) ? ":./" : "./") + name)]);
  }
  const own = results
    .map((result) => ({ ...result, fileName: path.resolve(directory, result.fileName) }))
    .filter((result) => files.has(result.fileName));
  if (own.length) console.error(JSON.stringify(own, null, 1));
  return own.length ? 1 : 0;
}

if (/^markdownlint-cli2(-bin)?\.m?js$/.test(path.basename(script))) {
  const code = await run(process.argv.slice(2)).catch((error) => (console.error(`${error}`), 2));
  for (const stream of [process.stdout, process.stderr]) await new Promise((go) => stream.write("", go));
  process.exit(code);
}
