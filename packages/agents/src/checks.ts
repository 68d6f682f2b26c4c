// Claude's rule for a tool's name, cut short so that the names of the steps made from these stay in bounds.
const NAME = /^[\w-]{1,48}$/;

export function checkName(what: string, name: string): void {
  if (!NAME.test(name)) {
    throw new TypeError(`"${name}" cannot name a ${what}. Use up to 48 letters, digits, "_" and "-".`);
  }
}

export function checkCount(owner: string, option: string, value: number | undefined, most: number): void {
  if (value !== undefined && !(Number.isInteger(value) && value >= 1 && value <= most)) {
    throw new RangeError(`The ${option} of "${owner}" is ${value}. Use a whole number from 1 to ${most}.`);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
