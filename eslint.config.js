import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A folder of src imports only from the rows below its own.
const LAYERS = [
  ['cli'],
  ['registry'],
  ['console'],
  ['audit', 'hosts', 'proxy', 'signing'],
  ['client'],
  ['mcp'],
  ['trust'],
  ['snapshot', 'log'],
  ['time'],
];
const PURE = ['trust', 'snapshot', 'log', 'time'];

function layerRule(folder, row) {
  const notBelow = LAYERS.slice(0, row + 1)
    .flat()
    .filter((other) => other !== folder);
  const patterns = [];
  if (notBelow.length > 0) {
    patterns.push({
      regex: `^(\\.\\./)+(${notBelow.join('|')})/`,
      message: 'Imports point down the layers only.',
    });
  }
  if (PURE.includes(folder)) {
    patterns.push({ regex: '^node:(?!crypto$)', message: 'This folder is pure: it does no I/O.' });
  }
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  globalIgnores(['**/dist', '.tap']),
  {
    files: ['**/*.{js,mjs,ts,tsx}'],
    extends: [js.configs.recommended],
    languageOptions: { globals: globals.node },
  },
  { files: ['{test,scripts,docs}/**/*.{ts,tsx}'], extends: [tseslint.configs.recommended] },
  {
    files: ['{src,migrations}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      eqeqeq: 'error',
    },
  },
  LAYERS.flatMap((folders, row) => folders.map((folder) => layerRule(folder, row))),
);
