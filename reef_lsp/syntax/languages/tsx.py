"""TypeScript with JSX, which needs a grammar of its own because `<T>x` is no longer a cast."""

from dataclasses import replace

import tree_sitter_typescript

from reef_lsp.syntax.languages.typescript import LANGUAGE as TYPESCRIPT

LANGUAGE = replace(TYPESCRIPT, grammar=tree_sitter_typescript.language_tsx)
