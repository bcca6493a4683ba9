import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["**/build", "**/dist", ".tools", "bin", "test-results", "**/*.gen.ts"]),
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ["*/src/**/*.{ts,tsx}", "internal/**/src/**/*.ts"],
    ignores: ["**/*.test.ts", "web/src/i18n/zh-cn/*"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "max-lines": ["error", 400],
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-syntax": [
        "error",
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML'], Identifier[name=/^(inner|outer)HTML$/]",
          message: "Text from models, files and servers must stay text: build elements.",
        },
      ],
    },
  },
  // Playwright finds a fixture's dependencies in its first parameter, which may have none.
  { files: ["*/tests/**"], rules: { "no-empty-pattern": "off" } },
);
