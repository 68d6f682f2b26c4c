import type { Steps } from "@worthit/engine";
import { messageOf } from "../checks.ts";
import type { Call } from "./attempt.ts";

export type Release =
  | { status: "released"; call: Call }
  | { status: "rejected"; error: string }
  | { status: "failed"; error: string };

/** Waits for a person, if the tool needs one. The call comes back with the amount that they approved. */
export async function release(step: Steps, name: string, call: Call): Promise<Release> {
  const { tool, input } = call;
  if (!tool.effect?.approval) return { status: "released", call };
  try {
    const { title, minutes, ...money } = tool.effect.approval(input);
    const proposal = { ...money, tool: tool.name, input };
    const decision = await step.human(name, { title, minutes, proposal });
    if (!decision.approved) {
      const words = decision.text ? ` They said: ${JSON.stringify(decision.text)}` : "";
      return { status: "rejected", error: `A person rejected this call to ${tool.name}.${words}` };
    }
    const amount = decision.proposal?.amount;
    const unchanged = amount === undefined || sameAmount(amount, money.amount);
    return { status: "released", call: unchanged ? call : amended(call, amount) };
  } catch (error) {
    return { status: "failed", error: `${tool.name} was not run: ${messageOf(error)}` };
  }
}

function amended({ tool, input }: Call, amount: string): Call {
  const changed = tool.input.safeParse(tool.effect?.withAmount?.(input, amount)).data;
  // Read back, so that rounding in `withAmount` cannot move a sum that nobody approved.
  if (changed && sameAmount(amount, tool.effect?.approval?.(changed).amount)) return { tool, input: changed };
  throw new Error(`A person changed the amount to ${amount}, which the tool cannot take.`);
}

const withoutPadding = (decimal: string): string =>
  decimal.replace(/^(-?)0+(?=\d)/, "$1").replace(/\.0*$|(\.\d*[1-9])0+$/, "$1");

const sameAmount = (approved: string, other: string | undefined): boolean =>
  other !== undefined && withoutPadding(approved) === withoutPadding(other);
