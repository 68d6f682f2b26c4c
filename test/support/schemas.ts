import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const ajv = addFormats(new Ajv2020({ allowUnionTypes: true }));

/** Gives what a published schema finds wrong with a value. The validator shares no code with zod. */
export function faultsBy(file) {
  const validate = ajv.compile(
    JSON.parse(readFileSync(new URL(`../../schemas/${file}`, import.meta.url), "utf8")),
  );
  return (value) => (validate(value) ? [] : validate.errors);
}
