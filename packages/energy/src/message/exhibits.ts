import type { Exhibit } from "@worthit/engine";
import { factsOf } from "../facts.ts";
import type { MessageData } from "./data.ts";

export function exhibits({ text, member }: MessageData): Exhibit[] {
  const statement = member?.statement;
  return [
    { kind: "text", title: { en: "The member's words", ro: "Mesajul membrului" }, text },
    ...factsOf({ en: "Statement", ro: "Decont" }, [
      ["Month", "Luna", statement?.month],
      ["Amount due", "De plată", statement?.amountDue, "lei"],
      ["Given to the community", "Cedat comunității", statement?.givenKwh, "kWh"],
      ["Received from it", "Primit de la comunitate", statement?.receivedKwh, "kWh"],
      ["From the grid", "Din rețea", statement?.gridKwh, "kWh"],
      ["Role", "Rol", member?.role],
    ]),
  ];
}
