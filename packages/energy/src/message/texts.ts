import type { Complaint } from "./complaint.ts";
import type { Language } from "./language.ts";

/** How to write to a member. */
export interface ReplyStyle {
  language: Language;
  /** The community's, for reaching a person. */
  contact?: string;
}

interface Texts {
  safety: string;
  /** For a message that no model has read, and that may therefore report danger in words of its own. */
  inCase: string;
  /** The case has gone to a person. */
  acknowledgement: string;
  /** A person has decided, and left no words. */
  decided: string;
  footer: string;
  /** Leads to the community's contact. */
  contact: string;
  /**
   * The words for a registered complaint. They avoid the word "complaint", since doubtful ones are registered too.
   */
  registered(number: number, date: string, deadline: string): string;
}

const TEXTS: Record<Language, Texts> = {
  ro: {
    safety:
      "Dacă cineva este în pericol sau vedeți fum, flăcări ori scântei, îndepărtați-vă și sunați acum la 112. " +
      "Nu atingeți echipamentele, cablurile căzute sau o persoană aflată în contact cu curentul. Nu stingeți " +
      "cu apă. Opriți siguranța generală doar dacă ajungeți la ea fără risc; panourile și bateriile pot rămâne " +
      "sub tensiune. Mesajul dumneavoastră merge cu prioritate la o persoană din echipă, dar nu așteptați " +
      "răspunsul nostru ca să cereți ajutor.",
    inCase:
      "Dacă cineva este în pericol sau o instalație pare periculoasă, îndepărtați-vă și sunați acum la 112, fără să așteptați răspunsul nostru.",
    acknowledgement:
      "Am primit mesajul dumneavoastră și l-am trimis unei persoane din echipă, care vă va răspunde.",
    decided:
      "O persoană din echipă a analizat mesajul dumneavoastră. Pentru detalii, ne puteți scrie din nou.",
    footer:
      "Acesta este un răspuns automat, trimis de un asistent cu inteligență artificială. " +
      "Ca să ajungeți la o persoană, răspundeți cu „Vreau să vorbesc cu un om”.",
    contact: "Ne puteți contacta și direct:",
    registered: (number, date, deadline) =>
      `Mesajul este înregistrat cu numărul ${number} din ${date}. Termenul de răspuns este ${deadline}.`,
  },
  en: {
    safety:
      "If anyone is in danger, or you see smoke, flames or sparks, move away and call 112 now. Do not touch " +
      "the equipment, a fallen cable or anyone in contact with the current. Do not use water on a fire. Switch " +
      "off the main breaker only if you can reach it safely; panels and batteries can stay live. Your message " +
      "is going to a person on our team as a priority, but do not wait for our answer to get help.",
    inCase:
      "If anyone is in danger, or any equipment seems unsafe, move away and call 112 now, without waiting for our answer.",
    acknowledgement:
      "We have received your message and passed it to a person on our team, who will reply to you.",
    decided: "A person on our team has reviewed your message. For details, you can write to us again.",
    footer:
      "This is an automatic reply from an AI assistant. " +
      'To reach a person, reply with "Let me talk to a person".',
    contact: "You can also contact us directly:",
    registered: (number, date, deadline) =>
      `It is registered under number ${number}, dated ${date}. Our reply is due by ${deadline}.`,
  },
  hu: {
    safety:
      "Ha valaki veszélyben van, vagy füstöt, lángot, szikrát lát, menjen távolabb, és azonnal hívja a 112-t. " +
      "Ne érjen a berendezéshez, a leszakadt vezetékhez, sem ahhoz, aki áram alatt van. Ne oltson vízzel. " +
      "A főkapcsolót csak akkor kapcsolja le, ha biztonságosan eléri; a napelemek és az akkumulátorok " +
      "feszültség alatt maradhatnak. Üzenetét soron kívül továbbítjuk munkatársunknak, de a segítségkéréssel " +
      "ne várjon a válaszunkra.",
    inCase:
      "Ha valaki veszélyben van, vagy egy berendezés veszélyesnek tűnik, menjen távolabb, és azonnal hívja a 112-t; ne várjon a válaszunkra.",
    acknowledgement: "Üzenetét megkaptuk, és továbbítottuk munkatársunknak, aki válaszolni fog Önnek.",
    decided: "Munkatársunk áttekintette az üzenetét. Ha részleteket szeretne, írjon nekünk újra.",
    footer:
      "Ez egy automatikus válasz, amelyet mesterséges intelligenciát használó asszisztens küldött. " +
      "Ha munkatársunkat szeretné elérni, válaszolja ezt: „Szeretnék egy ügyintézővel beszélni”.",
    contact: "Közvetlen elérhetőségünk:",
    registered: (number, date, deadline) =>
      `Iktatószám: ${number}, az iktatás napja: ${date} A válaszadás határideje: ${deadline}`,
  },
};

const DIGITS = { day: "2-digit", month: "2-digit", year: "numeric", timeZone: "UTC" } as const;
const DATE_FORMATS: Record<Language, Intl.DateTimeFormat> = {
  ro: new Intl.DateTimeFormat("ro", DIGITS),
  en: new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" }),
  hu: new Intl.DateTimeFormat("hu", DIGITS),
};

/** Every automatic reply says that it is one, and how to reach a person. */
export function withFooter(text: string, { language, contact }: ReplyStyle): string {
  const texts = TEXTS[language];
  return `${text.trim()}\n\n${texts.footer}${contact ? ` ${texts.contact} ${contact}` : ""}`;
}

/** Removes the footer from an earlier reply, since a model could read its words as a wish to reach a person. */
export function withoutFooter(text: string): string {
  const start = Math.max(...Object.values(TEXTS).map(({ footer }) => text.lastIndexOf(`\n\n${footer}`)));
  return start < 0 ? text : text.slice(0, start);
}

export const fixedText = (name: "safety" | "decided", voice: ReplyStyle): string =>
  withFooter(TEXTS[voice.language][name], voice);

export function acknowledgementOf(voice: ReplyStyle & { unread?: boolean }, complaint?: Complaint): string {
  const { acknowledgement, registered, inCase } = TEXTS[voice.language];
  const written = (iso: string): string => DATE_FORMATS[voice.language].format(new Date(iso.slice(0, 10)));
  const registration =
    complaint && ` ${registered(complaint.number, written(complaint.date), written(complaint.deadline))}`;
  return withFooter(`${acknowledgement}${registration ?? ""}${voice.unread ? `\n\n${inCase}` : ""}`, voice);
}
