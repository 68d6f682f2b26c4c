import { type Config, type Environment, keysOf, webhookWriter } from "@worthit/engine/runtime";
import { type Database, type DestinationHealth, destinationHealth, type Installation } from "@worthit/store";
import { counted } from "../print/output.ts";
import { type Finding, fault, faultOf, ok, warning } from "./check.ts";
import { groupsReading } from "./readers.ts";
import type { Redis } from "./redis.ts";

export interface Channels {
  config: Config;
  db: Database;
  installation: Installation;
  /** Absent when it cannot be reached. */
  redis: Redis | undefined;
  env: Environment;
}

const RETRY = 'see "worthit deliveries", and run "worthit retry --deliveries".';

/** One finding for each way by which alerts leave, or one to say that there is none. Sends nothing. */
export async function alerts({ config, db, installation, redis, env }: Channels): Promise<Finding[]> {
  const healths = await destinationHealth(db.sql);
  const findings = (["alerts", "webhook"] as const).flatMap((name) => {
    const health = healths.find((health) => health.name === name);
    // The running processes may have a URL that this shell has not.
    if (health?.served) return destination(health);
    if (!config[name].url) return [];
    return warning(
      `${name}.url is set here, but no running process has it.`,
      "Start or restart them with it.",
    );
  });
  if (config.webhook.url) findings.push(...secretFault(env));

  const stream = keysOf(config.redisPrefix).outcomes;
  const groups = redis ? await groupsReading(redis, stream) : [];
  if (groups.length > 0)
    findings.push(ok(`${stream} is read by ${groups.join(", ")}. See that it acts on alert.raised.`));
  if (groups.length > 0 || healths.some(({ served }) => served)) return findings;

  const nobody = (installation.mode === "live" ? fault : warning)(
    `Alerts reach nobody, not even a report of danger: none is delivered, and no group is seen reading ${stream}.`,
    "Set alerts.url or WORTHIT_ALERTS_URL to a chat or push URL, set a webhook, or read the stream as a group.",
  );
  return [...findings, nobody];
}

function destination({ name, everDelivered, failures, failingWith }: DestinationHealth): Finding {
  const undelivered = `${counted(failures, "outcome")} did not reach ${name}.url.`;
  if (failingWith)
    return fault(`${undelivered} ${failingWith}`, `Mend the receiver or the URL. Then ${RETRY}`);
  if (failures > 0) return warning(`${undelivered} A later one did.`, `To send them now, ${RETRY}`);
  return ok(
    everDelivered
      ? `Deliveries to ${name}.url arrive.`
      : `${name}.url is set, and has had no delivery lately.`,
  );
}

function secretFault(env: Environment): Finding[] {
  try {
    webhookWriter(env.WORTHIT_WEBHOOK_SECRET);
    return [];
  } catch (error) {
    return [faultOf(error)];
  }
}
