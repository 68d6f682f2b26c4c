import type { Label } from "../src/shapes/cases.ts";
import { enginePhrases } from "./words/engine-ro.ts";
import { type Phrases, translator } from "./words/phrases.ts";

export type Language = "en" | "ro";
export type Formats = ReturnType<typeof formatsFor>;

type Figure = string | number;

const isDecimal = (text: string): text is `${number}` => /^-?\d+(\.\d+)?$/.test(text);

/** Intl takes a decimal's text as it is, so money never passes through a float. */
const exact = (figure: Figure): number | `${number}` =>
  typeof figure === "string" && isDecimal(figure) ? figure : Number(figure);

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** A code such as "from_statement" or "amountDue", as words. */
const spaced = (code: string): string =>
  code.replaceAll("_", " ").replace(/([a-z])([A-Z])/g, (_, last, first) => `${last} ${first.toLowerCase()}`);

/** `romanian` has the flows' own phrases. */
export function formatsFor(language: Language, timeZone: string, romanian: Phrases = {}) {
  const locale = { en: "en-GB", ro: "ro-RO" }[language];
  const numbers = (options: Intl.NumberFormatOptions) => {
    // The flows' Romanian texts have no thousands marks, and no space before a percent sign.
    const format = new Intl.NumberFormat(locale, { useGrouping: language === "en", ...options });
    return (figure: Figure): string => format.format(exact(figure)).replace(/\s%/, "%");
  };
  const times = (options: Intl.DateTimeFormatOptions) => {
    const format = new Intl.DateTimeFormat(locale, { timeZone, ...options });
    return (time: Figure): string => format.format(new Date(time));
  };
  const cents = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const tiny = numbers({ minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
  const whole = numbers({ minimumFractionDigits: 2, maximumFractionDigits: 6 });
  /** Two decimals, or the first digits of a tiny amount. */
  const amount = (figure: Figure): string =>
    Number(figure) !== 0 && Math.abs(Number(figure)) < 0.1 ? tiny(figure) : cents(figure);
  const relative = new Intl.RelativeTimeFormat(locale, { style: "short" });

  const dateStyle = ({ en: "medium", ro: "short" } as const)[language];
  const [time, day] = [times({ dateStyle, timeStyle: "short" }), times({ dateStyle, timeZone: "UTC" })];
  /** A figure or a date as the engine writes it, in this language's form and with all its digits. Other text stays. */
  function written(text: string): string {
    const [, sign, figure, decimals = "", rest = ""] =
      /^(\$?)(-?\d+\.(\d{1,20}))( ?[%×]| \/ \d+| [A-Za-z]{1,4})?$/.exec(text) ?? [];
    const digits = { minimumFractionDigits: decimals.length, maximumFractionDigits: decimals.length };
    if (/^2\d{3}-(0[1-9]|1[0-2])$/.test(text))
      return times({ month: "long", year: "numeric", timeZone: "UTC" })(text);
    if (figure) return `${sign}${numbers(digits)(figure)}${rest}`;
    return text.replace(
      /(?<![\w"-])\d{4}-\d\d-\d\d(T[\d:.]*\d(?:Z|[+-]\d\d:\d\d))?(?![\w"-])/g,
      (moment, clock) => (Number.isNaN(Date.parse(moment)) ? moment : clock ? time(moment) : day(moment)),
    );
  }
  const say = translator(language === "ro" ? { ...enginePhrases, ...romanian } : {}, written);
  return {
    written,
    /** A text of the engine's or a flow's. */
    say,
    /** A code or a field's name, as words. */
    name: (code: string): string => say(spaced(code)),
    amount,
    money: (figure: Figure, currency: string): string => `${amount(figure)}\u00a0${currency}`,
    /** Never rounded: for what a person approves. */
    proposed: (figure: Figure, currency = ""): string => `${whole(figure)}\u00a0${currency}`,
    /** With no thousands marks, since a person may edit it. */
    forTyping: (figure: string): string => (language === "ro" ? figure.replace(".", ",") : figure),
    usd: (figure: Figure): string => `$${amount(figure)}`,
    number: numbers({ maximumFractionDigits: 3 }),
    rough: numbers({ maximumFractionDigits: 1 }),
    percent: numbers({ style: "percent" }),
    finePercent: numbers({ style: "percent", maximumFractionDigits: 1 }),
    time,
    /** Of a plain date, which has no zone to move it. */
    day,
    clock: times({ timeStyle: "medium" }),
    /** These two are for a chart's axis, which has no room for the year. */
    axisTime: times({ day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" }),
    axisDay: times({ day: "numeric", month: "short" }),
    language,
    fromNow(time: string): string {
      const ms = Date.parse(time) - Date.now();
      const [name, unitMs] = UNITS.find(([, unitMs]) => Math.abs(ms) >= 2 * unitMs) ?? UNITS[2];
      return relative.format(Math.round(ms / unitMs), name);
    },
    label: (label: Label): string => (typeof label === "string" ? say(label) : label[language]),
  };
}
