import { checkOptions } from "../replay/step-options.ts";
import type { Decision, HumanOptions, Proposal } from "../steps.ts";
import type { GivenDecision } from "./given.ts";

export function decisionFrom(given: GivenDecision, step: string, asked: HumanOptions, at: Date): Decision {
  const { approved, by = "test", text = (approved && asked.draft) || null, amount } = given;
  return {
    approved,
    by,
    at: at.toISOString(),
    text,
    proposal: amount === undefined ? (asked.proposal ?? null) : withAmount(step, asked, amount),
    edited: given.text !== undefined || (amount !== undefined && amount !== asked.proposal?.amount),
  };
}

function withAmount(step: string, asked: HumanOptions, amount: string): Proposal {
  if (asked.proposal?.amount === undefined) {
    throw new Error(`Step "${step}" proposes no amount, so its decision cannot give one.`);
  }
  const proposal = { ...asked.proposal, amount };
  checkOptions("human", step, { ...asked, proposal });
  return proposal;
}
