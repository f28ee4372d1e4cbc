"""What the adapters for JavaScript and TypeScript share."""

JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
SOURCES = (*JAVASCRIPT, *TYPESCRIPT, ".vue", ".svelte", ".astro")
