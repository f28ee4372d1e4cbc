// ESLint's recommended rules for the page, taken from whichever ESLint is running.

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";

const { builtinRules } = createRequire(realpathSync(process.argv[1]))(
  "eslint/use-at-your-own-risk",
);
const recommended = [...builtinRules].filter(([, rule]) => rule.meta.docs.recommended);
const browser = `AbortController CSS Node Text TextDecoderStream URL URLSearchParams addEventListener
  clearTimeout document fetch history localStorage location performance sessionStorage setTimeout`;
const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  {
    languageOptions: {
      globals: Object.fromEntries(browser.split(/\s+/).map((name) => [name, "readonly"])),
    },
    rules: {
      ...Object.fromEntries(recommended.map(([name]) => [name, "error"])),
      "no-restricted-properties": ["error", ...parsesMarkup.map((property) => ({ property }))],
    },
  },
];
