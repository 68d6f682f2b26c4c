import { fold } from "./language.ts";

/** A message without what mail and chat programs put around it. */
export interface Mail {
  /** What the member has just written, with any signature, since a postscript may stand below it. */
  fresh: string;
  /** The same without the signature. */
  words: string;
  /** It says of itself that a program sent it, as an out-of-office notice does. */
  automatic: boolean;
}

const HTML = /<(?:html|body|div|p|br|span|table|blockquote|font|b|i|strong|em|a)(?:\s[^<>]{0,2000})?\/?>/i;
const MAX_HTML_CHARS = 1_000_000;
const AUTOMATIC =
  /^(?:(?:subject|subiect): )*(?:raspuns automat|automatic reply|auto(?:matic)?[ -]?(?:reply|response)|autoreply|out of (?:the )?office|automatikus valasz|hazon kivul|undeliverable|delivery status notification|mail delivery (?:failed|subsystem))(?: auto[ -]?reply)?(?: ?[:(–-]|$)/;

export async function readMail(text: string): Promise<Mail> {
  const plain = HTML.test(text) && text.length <= MAX_HTML_CHARS ? await withoutHtml(text) : text;
  const [title = ""] = plain.trimStart().slice(0, 200).split("\n");
  const automatic = AUTOMATIC.test(fold(title).trim());
  const parts = plain.trim().includes("\n") ? await partsOf(plain) : [];
  if (parts.every(({ kind }) => kind === "words")) return { fresh: plain, words: plain, automatic };

  const textOf = (...kinds: Part["kind"][]): string =>
    parts
      .flatMap(({ kind, text }) => (kinds.includes(kind) ? text : []))
      .join("\n")
      .trim();
  // A message that is all quotation was forwarded, and the quotation is what its sender wants read.
  const fresh = textOf("words") ? textOf("words", "signature") : plain;
  return { fresh, words: textOf("words") || fresh, automatic };
}

async function withoutHtml(html: string): Promise<string> {
  const { convert } = await import("html-to-text");
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 100 },
    selectors: [
      { selector: "a", options: { ignoreHref: true } },
      { selector: "img", format: "skip" },
      { selector: "head", format: "skip" },
      { selector: "td", format: "block" },
      { selector: "hr", format: "paragraph" },
    ],
  });
}

interface Part {
  kind: "words" | "signature" | "quotation";
  text: string;
}

/** The parser knows no Romanian or Hungarian, so it is shown an English line of the same meaning. These match folded text. */
const STAND_INS: [RegExp, string][] = [
  [
    /^.*(?:\d{4}|\d:\d\d|@|\d\d? [a-z]{3,4}\.,).* (?:a scris|ezt irta)(?: \(.*\))? ?:$/,
    "On that day, someone wrote:",
  ],
  [
    /^(?:-+ ?(?:mesaj(?:ul)? (?:original|initial)|eredeti uzenet|original message) ?-+)$/,
    "-----Original Message-----",
  ],
  [/^(?:de la|felado|from): .*@/, "From: someone <someone@example.org>"],
  [/^(?:trimis (?:de pe|din)|obtineti outlook|.{0,30} kuldve$)/, "Sent from my phone"],
  [/^(?:cu (?:stima|respect|drag|consideratie)|udvozlettel|tisztelettel)[,.!:]?$/, "Regards,"],
  [
    /^(?:this (?:e-?mail|message) .*confidential|confidentiality notice|disclaimer:|acest (?:e-?mail|mesaj) .*confidential)/,
    "--",
  ],
];

/** A contact form names its sender as a quoted mail's heading does, but has no date or addressee below. */
const FROM = /^\W{0,3}(?:de la|felado|from):/;
const OTHER_HEADER = /^\W{0,3}(?:trimis|data|catre|sent|date|to|elkuldve|datum|cimzett):/;

/** The parser's patterns are slow on long texts, so it is given one line at a time, and only this much. */
const PARSED = { lines: 300, characters: 200 };

async function partsOf(text: string): Promise<Part[]> {
  const { default: Parser } = await import("email-reply-parser");
  function opens(line = ""): Part["kind"] {
    const start = line.slice(0, PARSED.characters).trim();
    const standIn = STAND_INS.find(([pattern]) => pattern.test(fold(start)))?.[1];
    const fragments = new Parser().read(`\n${standIn ?? start}`).getFragments();
    if (fragments.some((fragment) => fragment.isQuoted())) return "quotation";
    return fragments.some((fragment) => fragment.isSignature()) ? "signature" : "words";
  }

  // Mail programs wrap a long heading of a quotation onto a second line.
  const lines = text
    .replace(/\r?\n(?=[^\n>]{0,80}>? ?(?:a scris|wrote):\r?$)(?<=^(?:La|În|Pe|On) .{10,120}\r?\n)/gm, " ")
    .split(/\r?\n/);
  const isMarked = (line = ""): boolean => line.trimStart().startsWith(">");
  let current: Part["kind"] = "words";
  return lines.map((line, nth) => {
    if (isMarked(line)) return { kind: "quotation", text: line };
    const isFormField =
      FROM.test(fold(line)) && !lines.slice(nth + 1, nth + 5).some((next) => OTHER_HEADER.test(fold(next)));
    const kind =
      nth < PARSED.lines && current !== "quotation" && line.trim() && !isFormField ? opens(line) : "words";
    // Below a heading, either each quoted line is marked and the member may answer between them, or all is history.
    const isHeadingOfMarked =
      kind === "quotation" && isMarked(lines.slice(nth + 1, nth + 5).find((next) => next.trim()));
    if (isHeadingOfMarked) return { kind, text: line };
    if (kind !== "words") current = kind;
    return { kind: current, text: line };
  });
}
