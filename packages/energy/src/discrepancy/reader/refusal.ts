/** A file that cannot be read for certain. The message says why, and what to do. */
export class UnreadableFile extends Error {}

export interface Cell {
  line: number;
  text: string;
}

const MAX_SHOWN = 60;

export const quoted = (text: string): string =>
  JSON.stringify(text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text);

export const refuseCell = ({ line, text }: Cell, why: string): UnreadableFile =>
  new UnreadableFile(`line ${line}: ${quoted(text)} ${why}`);
