import { readdirSync } from "node:fs";
import { cpus, totalmem } from "node:os";

const all = readdirSync(new URL(".", import.meta.url)).flatMap(
  (file) => /^([a-z]+)\.ts$/.exec(file)?.[1] ?? [],
);
const names = process.argv.length > 2 ? process.argv.slice(2) : all.filter((name) => name !== "main");

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`,
);
for (const name of names) {
  if (!all.includes(name)) throw new Error(`There is no benchmark "${name}".`);
  const [, measure] = Object.entries(await import(`./${name}.ts`)).find(([exported]) =>
    /^bench/i.test(exported),
  );
  console.log(name, await measure());
}
process.exit();
