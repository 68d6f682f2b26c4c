import { readdirSync, readFileSync } from "node:fs";
import { defineConfig, type Rolldown } from "tsdown";
import { DETECTED_LANGUAGES } from "./packages/energy/src/message/language.ts";

/** Writes dist/LICENSES.txt, with the licence of each library that is in the bundle. */
const licences: Rolldown.Plugin = {
  name: "licences",
  generateBundle() {
    const folders = [...this.getModuleIds()].flatMap(
      (id) => /^\/.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? [],
    );
    const namesByText = new Map<string, string[]>();
    for (const folder of [...new Set(folders)].sort()) {
      const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
      const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)/i.test(file));
      const text = files.map((file) => readFileSync(`${folder}/${file}`, "utf8")).join("\n") || license;
      namesByText.set(text, [...(namesByText.get(text) ?? []), name]);
    }
    const source = [...namesByText].map(([text, names]) => `## ${names.join(", ")}\n\n${text}`).join("\n\n");
    this.emitFile({ type: "asset", fileName: "LICENSES.txt", source });
  },
};

/**
 * Cuts the language detector's table down to the languages that are asked for, and ships it as JSON. Each language is
 * scored by itself, so no result changes. As the library has it, the table takes 80 MB in every worker.
 */
const languageTable: Rolldown.Plugin = {
  name: "language-table",
  load: {
    filter: { id: /node_modules\/eld\/src\/ngrams\// },
    async handler(id) {
      const { ngramsData: table } = await import(id);
      const isKept = ([index]: [string, unknown]): boolean =>
        DETECTED_LANGUAGES.includes(table.languages[index]);
      const ngrams = Object.entries<object>(table.ngrams).flatMap(([ngram, scores]) => {
        const kept = Object.entries(scores).filter(isKept);
        return kept.length > 0 ? [[ngram, Object.fromEntries(kept)]] : [];
      });
      const json = JSON.stringify({ ...table, ngrams: Object.fromEntries(ngrams) });
      return `export const ngramsData = JSON.parse(${JSON.stringify(json)});`;
    },
  },
};

// Everything in the root's `dependencies` stays an import. The rest is bundled: the workspaces, and the libraries of
// which worthit uses only a small part.
export default defineConfig({
  entry: {
    cli: "apps/cli/src/main.ts",
    index: "packages/sdk/src/index.ts",
    energy: "packages/sdk/src/energy.ts",
    embed: "apps/embed/src/index.ts",
    testing: "packages/sdk/src/testing.ts",
  },
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  dts: false,
  // No module is imported for its effect, so a user's flow loads no driver and no provider's SDK.
  treeshake: { moduleSideEffects: false },
  deps: { onlyBundle: false },
  // OpenTelemetry's CommonJS build does not survive bundling, so a library's ES modules are taken where it has them.
  inputOptions: { resolve: { mainFields: ["module", "main"] } },
  plugins: [languageTable, licences],
  copy: [
    { from: "packages/cases/src/postgres/migrations", to: "dist" },
    { from: "apps/cli/src/init/templates", to: "dist" },
  ],
});
