import type { Exhibit, Notes } from "@worthit/flow";
import { factsOf } from "../facts.ts";
import type { MessageData } from "./data.ts";

export function exhibits({ text, member }: MessageData, { result }: Notes): Exhibit[] {
  const statement = member?.statement;
  const words = typeof result.words === "string" ? result.words : text;
  const earlier = member?.earlierStatements ?? [];
  return [
    { kind: "text", title: { en: "The member's words", ro: "Mesajul membrului" }, text: words },
    ...factsOf({ en: "Statement", ro: "Decont" }, [
      ["Month", "Luna", statement?.month],
      ["Amount due", "De plată", statement?.amountDue, "lei"],
      ["Produced", "Produs", statement?.producedKwh, "kWh"],
      ["Given to the community", "Cedat comunității", statement?.givenKwh, "kWh"],
      ["Received from it", "Primit de la comunitate", statement?.receivedKwh, "kWh"],
      ["From the grid", "Din rețea", statement?.gridKwh, "kWh"],
      ["Role", "Rol", member?.role],
    ]),
    ...factsOf(
      { en: "Earlier statements", ro: "Deconturi anterioare" },
      earlier.map(({ month = "?", amountDue }) => [month, month, amountDue, "lei"]),
    ),
    ...(words === text
      ? []
      : [{ kind: "text" as const, title: { en: "As it arrived", ro: "Așa cum a sosit" }, text }]),
  ];
}
