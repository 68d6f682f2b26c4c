/**
 * A name shorter than this turns up in other people's events by chance, so it counts only when it is given as the
 * subject.
 */
const DISTINCT_CHARS = 6;

const NAME_PART = String.raw`[\p{L}\p{N}_@-]`;

/** A name as it is, and as JSON writers escape it. */
export function spellingsOf(name: string): string[] {
  const json = JSON.stringify(name).slice(1, -1);
  const ascii = json.replace(
    /[\u007f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return [...new Set([name, json, ascii])];
}

const patternOf = (name: string): string =>
  spellingsOf(name)
    .map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"))
    .join("|");

/** Whether an event that has no readable subject is about this one. */
export function mentions(body: string, subject: string): boolean {
  const name = `(?:${patternOf(subject)})`;
  const asSubject = String.raw`subject["'\\\s:=,]{1,12}${name}\s{0,9}(?:["'\\,}\]&]|$)`;
  const anywhere = String.raw`(?<!${NAME_PART}\.?)${name}(?!\.?${NAME_PART})`;
  return new RegExp(subject.length >= DISTINCT_CHARS ? `${asSubject}|${anywhere}` : asSubject, "u").test(
    body,
  );
}

/** Whether an id contains the subject's name, as "member-17/3" contains "member-17". */
export const isBuiltFrom = (eventId: string, subject: string): boolean =>
  new RegExp(String.raw`(?<![\p{L}\p{N}])(?:${patternOf(subject)})(?![\p{L}\p{N}])`, "u").test(eventId);
