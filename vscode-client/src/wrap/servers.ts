// The extensions that take the path of their server, and how each starts and finds it.

export interface Wrappable {
  /** As people know the extension. */
  title: string;
  /** The program's name, which is also Reef's name for the source. */
  program: string;
  setting: string;
  /** Where the path is in the setting's value, if it is not the value itself. */
  entry?: string | 0;
  /** A shell pattern for the first argument of the call that starts the server. */
  serves: string;
  /** Shell words for the places where the extension looks by itself, in its order. */
  places: string[];
  /** The extension's own copy, in its folder. */
  bundled?: string;
  version: string;
  /** It comes with each project, so a user setting would break it in all other folders. */
  perFolder?: true;
  /** A call that must print the script's path. The extension runs what that names. */
  locates?: string;
  /** For an extension that does not notice the change. */
  restart?: string;
  /** It goes on using the script after the setting is put back, until the window is reloaded. */
  remembers?: true;
}

/** No word at all if the variable is not set. Of a list of folders, the first counts. */
function under(variable: string, file: string): string {
  return `\${${variable}:+"\${${variable}%%:*}/${file}"}`;
}

export const WRAPPABLE: Wrappable[] = [
  {
    title: "Ruff",
    program: "ruff",
    setting: "ruff.path",
    entry: 0,
    serves: "server",
    places: [".venv/bin/ruff", under("VIRTUAL_ENV", "bin/ruff"), "ruff"],
    bundled: "bundled/libs/bin/ruff",
    version: "--version",
  },
  {
    title: "clangd",
    program: "clangd",
    setting: "clangd.path",
    serves: "*",
    places: ["clangd"],
    version: "--version",
    restart: "clangd.restart",
  },
  {
    title: "Go",
    program: "gopls",
    setting: "go.alternateTools",
    entry: "gopls",
    serves: "'' | serve | -*",
    places: [
      under("GOBIN", "gopls"),
      under("GOPATH", "bin/gopls"),
      '"$HOME/go/bin/gopls"',
      "gopls",
    ],
    version: "version",
    remembers: true,
  },
  {
    title: "rust-analyzer",
    program: "rust-analyzer",
    setting: "rust-analyzer.server.path",
    serves: "''",
    places: [
      '"$(grep -qs rust-analyzer rust-toolchain.toml rust-toolchain && rustup which rust-analyzer)"',
    ],
    bundled: "server/rust-analyzer",
    version: "--version",
  },
  {
    title: "Biome",
    program: "biome",
    setting: "biome.lsp.bin",
    serves: "lsp-proxy",
    places: [...[".", "..", "../.."].map((up) => `${up}/node_modules/.bin/biome`), "biome"],
    version: "--version",
    perFolder: true,
    locates: "__where_am_i",
  },
];
