import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/.venv/", "**/.offbook/", ".cache/"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      // tsc checks every file, and knows which globals each one has.
      "no-undef": "off",
    },
  },
];
