import { type Config, type Database, type Destination, type Installation, keysOf } from "@worthit/cases";
import type { Sql } from "@worthit/ledger";
import type { Environment } from "@worthit/providers";
import { webhookWriter } from "@worthit/worker";
import { z } from "zod";
import { counted } from "../print/output.ts";
import { type Finding, fault, faultOf, ok, warning } from "./checklist.ts";
import { type Redis, unlessRefused } from "./redis.ts";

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
    // The running processes may have a URL that this shell lacks.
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

const GONE_AFTER_MS = 5 * 60_000;

/** XINFO gives each item as a flat list of names and values. */
const Fields = z
  .array(z.unknown())
  .transform((list) =>
    Object.fromEntries(list.flatMap((name, at) => (at % 2 ? [] : [[name, list[at + 1]]]))),
  );
const Groups = z.array(Fields.pipe(z.object({ name: z.string(), "last-delivered-id": z.string() })));
const Consumers = z.array(Fields.pipe(z.object({ idle: z.number(), inactive: z.number().optional() })));

/** The consumer groups that have a live reader. One that reads with plain XREAD leaves no trace. */
async function groupsReading(redis: Redis, stream: string): Promise<string[]> {
  const reading: string[] = [];
  for (const group of Groups.parse((await unlessRefused(redis.xinfo("GROUPS", stream))) ?? [])) {
    const consumers = Consumers.parse(await redis.xinfo("CONSUMERS", stream, group.name));
    const unread = await redis.xrange(stream, `(${group["last-delivered-id"]}`, "+", "COUNT", 1);
    // Before Redis 7.2, which added `inactive`, a reader that finds nothing to read looks idle.
    const isLive = consumers.some(
      ({ idle, inactive }) => idle < GONE_AFTER_MS || (inactive === undefined && unread.length === 0),
    );
    if (isLive) reading.push(group.name);
  }
  return reading;
}

interface DestinationHealth {
  name: Destination;
  /** A process with its URL has been seen in the last few minutes. */
  served: boolean;
  everDelivered: boolean;
  /** Deliveries whose last attempt failed, of the last day or since the last that arrived. */
  failures: number;
  /** The newest failure's error, if nothing has arrived since. */
  failingWith: string | null;
}

/** The health of each destination for which outcomes are being queued. */
function destinationHealth(sql: Sql): Promise<DestinationHealth[]> {
  return sql<DestinationHealth[]>`
    select name, served_at > worthit.now() - interval '3 minutes' as served,
           arrived.at is not null as ever_delivered, failed.*
    from worthit.destinations, lateral (
      select max(tried_at) as at from worthit.deliveries where destination = name and state = 'delivered'
    ) arrived, lateral (
      select count(*) filter (where is_since or tried_at > worthit.now() - interval '1 day') as failures,
             (array_agg(error order by tried_at desc) filter (where is_since))[1] as failing_with
      from worthit.deliveries, coalesce(tried_at > arrived.at, true) as is_since
      where destination = name and error is not null
    ) failed`.execute();
}
