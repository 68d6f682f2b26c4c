/** Why nothing was changed. "conflict" means that the case is not as the person believed. */
export interface Declined {
  ok: false;
  code: "not_found" | "conflict" | "invalid" | "forbidden";
  message: string;
}

export const declined = (code: Declined["code"], message: string): Declined => ({ ok: false, code, message });
export const noSuchCase = (eventId: string): Declined =>
  declined("not_found", `There is no case ${JSON.stringify(eventId)}.`);
