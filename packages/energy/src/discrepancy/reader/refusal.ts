/** A file that cannot be read for certain. The message says why, and what to do. */
export class Refusal extends Error {}

export interface Cell {
  line: number;
  text: string;
}

const MOST_SHOWN = 60;

export const quoted = (text: string): string =>
  JSON.stringify(text.length > MOST_SHOWN ? `${text.slice(0, MOST_SHOWN)}…` : text);

export const refuseCell = ({ line, text }: Cell, why: string): Refusal =>
  new Refusal(`line ${line}: ${quoted(text)} ${why}`);
