const WIRE_FAULTS = ["rate_limited", "overloaded", "gateway_html", "garbage", "cut", "server_error"];

/** The providers misbehave on about one call in fifty, and far more often around a batch. `dealt` counts the faults. */
export function misbehaviour(random, events) {
  const dealt = {};
  let hasHung = false;

  function faultFor({ provider, kind }) {
    if (kind === "batch_item") return random.chance(0.02) && random.pick(["errored", "expired", "refusal"]);
    // No credit closes a provider for a while, and a batch's request that hangs takes minutes, so both are rationed.
    if (kind !== "call") {
      if (random.chance(0.01)) return "no_credit";
      if (!hasHung && random.chance(events / 200_000)) {
        hasHung = true;
        return "hang";
      }
      return random.chance(0.2) && random.pick(WIRE_FAULTS);
    }
    if (random.chance(3 / events)) return "no_credit";
    return (
      random.chance(0.02) && random.pick([...WIRE_FAULTS, "hang", ...(provider !== "jev" ? ["refusal"] : [])])
    );
  }

  function script(call) {
    const fault = faultFor(call);
    if (!fault) return undefined;
    const name = call.kind === "call" ? fault : `${call.kind} ${fault}`;
    dealt[name] = (dealt[name] ?? 0) + 1;
    return fault === "rate_limited" ? { fault, retryAfterSeconds: 0 } : { fault };
  }
  return { script, dealt };
}
