import js from "@eslint/js";
import globals from "globals";

// The console's scripts never turn a string into markup, so that case text cannot become any.
const markup = ["innerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property }));

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  { files: ["static/*.js"], languageOptions: { globals: globals.browser }, rules: { "no-restricted-properties": ["error", ...markup] } },
  { files: ["*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
