import { basename, relative } from "node:path";
import ts from "typescript";
import manifest from "../../package.json" with { type: "json" };
import bundle from "../../tsdown.config.ts";

const isOurs = (file) => !file.fileName.includes("node_modules");

/** The names that only the compiler knows: exports, the fields of types, and what the code reads and serves. */
export function* surfaceInSource() {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
  const program = ts.createProgram(fileNames, options);
  const checker = program.getTypeChecker();

  for (const [entry, target] of Object.entries(manifest.exports)) {
    const name = `worthit${entry.slice(1)}`;
    yield `entry ${name}`;
    if (!target.default) continue;
    const module = checker.getSymbolAtLocation(
      program.getSourceFile(bundle.entry[basename(target.default, ".js")]),
    );
    for (const symbol of checker.getExportsOfModule(module)) yield* exportOf(checker, name, symbol);
  }
  for (const file of program.getSourceFiles().filter(isOurs)) {
    const path = relative(process.cwd(), file.fileName);
    if (!/^packages\/(simulator|services)\//.test(path)) yield* namesIn(checker, file, path);
  }
}

function* exportOf(checker, entry, symbol) {
  const own = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  if (own.flags & ts.SymbolFlags.Value) yield `export ${entry} ${symbol.name}`;
  if (!(own.flags & ts.SymbolFlags.Type)) return;
  const fields = pathsOf(checker, checker.getDeclaredTypeOfSymbol(own), 2);
  yield* ["", ...fields].map((path) => `type ${entry} ${symbol.name}${path}`);
}

/** The fields that this project declares, and the words that each can be. */
function* pathsOf(checker, type, levels) {
  for (const member of type.isUnion() ? type.types : [type]) {
    if (member.isStringLiteral()) yield `=${member.value}`;
    else if (checker.isArrayType(member) && levels > 0) {
      for (const path of pathsOf(checker, checker.getTypeArguments(member)[0], levels - 0.5))
        yield `[]${path}`;
    } else if (levels > 0) {
      for (const field of member.getProperties()) {
        const [declaration] = field.declarations ?? [];
        if (declaration && !isOurs(declaration.getSourceFile())) continue;
        yield `.${field.name}`;
        for (const path of pathsOf(checker, checker.getTypeOfSymbol(field), levels - 1))
          yield `.${field.name}${path}`;
      }
    }
  }
}

const VARIABLE = /^((WORTHIT|ANTHROPIC|TYPESAFE|OTEL)_[A-Z_]*[A-Z]|DATABASE_URL|REDIS_URL)$/;
const METHODS = ["get", "post", "put", "patch", "delete"];

function* namesIn(checker, node, path) {
  if ((ts.isIdentifier(node) || ts.isStringLiteralLike(node)) && VARIABLE.test(node.text))
    yield `variable ${node.text}`;
  if (ts.isStringLiteral(node) && path.includes("/telemetry/")) {
    if (/^worthit_\w+$/.test(node.text)) yield `metric ${node.text}`;
    if (/^\/\w+$/.test(node.text)) yield `route monitor GET ${node.text}`;
  }
  if (ts.isCallExpression(node)) yield* namesOfCall(checker, node, path);
  const children = [];
  node.forEachChild((child) => void children.push(child));
  for (const child of children) yield* namesIn(checker, child, path);
}

function* namesOfCall(checker, { expression, arguments: [first, second] }, path) {
  const [, part] = path.split("/");
  const method = ts.isPropertyAccessExpression(expression) && expression.name.text;
  // The API's routes are taken from its OpenAPI document, with their fields.
  if (METHODS.includes(method) && first?.text?.startsWith("/") && !path.includes("/api/"))
    yield `route ${part} ${method.toUpperCase()} ${first.text}`;

  const command =
    path === "apps/cli/src/personal-data.ts"
      ? "erase"
      : /^apps\/cli\/src\/commands\/(.+)\.ts$/.exec(path)?.[1];
  if (!command) return;
  const printed =
    expression.text === "printJson"
      ? checker.getTypeAtLocation(first)
      : expression.text === "printList" && checker.getTypeAtLocation(second);
  if (!printed) return;
  const row = expression.text === "printList" ? checker.getTypeArguments(printed)[0] : printed;
  for (const field of pathsOf(checker, row, 4)) yield `json ${command} ${field}`;
}
