import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["dist", "src/api/schema.d.ts"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    plugins: { "react-hooks": reactHooks },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-restricted-syntax": [
        "error",
        {
          selector: "[name.name='dangerouslySetInnerHTML'], [property.name='innerHTML']",
          message: "Users' text must stay text.",
        },
      ],
    },
  },
  { files: ["scripts/*.js"], languageOptions: { globals: { process: "readonly", URL: "readonly" } } },
);
