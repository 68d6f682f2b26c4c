import { type InboxItem, inboxItems, isSimulated, type Taken, whoHasTaken } from "@worthit/cases";
import { ConfigError, type Proposal } from "@worthit/flow";
import { withReader } from "../context.ts";
import { command, jsonOption, type ListOptions, scopeOf, tenantOption } from "../options.ts";
import { clipped, counted, indented, print, printJson, SIMULATED_NOTICE, timeIn } from "../print/output.ts";

export const inbox = command(
  "inbox",
  "list what waits for a person, most urgent first",
  "inbox",
  "inbox --type invoice",
)
  .option("--type <type>", "only this flow's cases")
  .addOption(tenantOption())
  .addOption(jsonOption())
  .action(({ type, tenant, json }: ListOptions & { type?: string }) =>
    withReader(inbox, async (store) => {
      let count = 0;
      const taken = await whoHasTaken(store);
      for await (const waiting of inboxItems(store, scopeOf(store, tenant))) {
        if (type !== undefined && waiting.type !== type) continue;
        const item = { ...waiting, taken: taken.get(waiting.id) ?? null };
        count += 1;
        await (json ? printJson(item) : print(...itemLines(item, store.rules.timeZone), ""));
      }
      // A flow that has left the config can still have cases in the inbox, so an unknown type is an error only if
      // it finds nothing.
      if (type !== undefined && count === 0 && !store.config.flows.has(type)) {
        const known = [...store.config.flows.keys()].join(", ");
        throw new ConfigError(`--type: no flow handles ${JSON.stringify(type)}. There are: ${known}.`);
      }
      if (json) return;
      await print(
        count > 0
          ? `${counted(count, "case")}. Decide with "worthit approve|reject ID --by NAME".`
          : `The inbox ${type === undefined ? "is empty" : `has no ${type} case`}.`,
      );
      if (isSimulated(store)) await print(SIMULATED_NOTICE);
    }),
  );

function itemLines(item: InboxItem & { taken: Taken | null }, zone: string): string[] {
  const { data } = item;
  const words =
    typeof data === "object" && data !== null && "text" in data && typeof data.text === "string"
      ? data.text
      : "";
  const fields = {
    text: clipped(words, 2000),
    findings: item.findings
      .map(({ code, message }) => (item.brief?.includes(message) ? code : `${code}: ${message}`))
      .join("\n"),
    brief: item.brief,
    proposal: item.proposal && proposalText(item.proposal),
    draft: item.draft,
    form: item.form && `Fill it in with --values: ${JSON.stringify(item.form.properties)}`,
    values: item.values && JSON.stringify(item.values),
    approvers:
      item.approvers && `${item.approvers} needed. So far: ${item.approvedBy?.join(", ") ?? "nobody"}`,
    role: item.role,
    fault:
      item.fault &&
      `${item.fault}\nMend it with "worthit retry ID [--restart]", or end it with "worthit close ID".`,
  };
  const about = [
    item.type,
    item.tenant,
    item.subject,
    item.step && `step ${item.step}`,
    `urgency ${item.urgency}`,
    `due ${timeIn(zone, item.deadline)}`,
    item.dueAt && `times out ${timeIn(zone, item.dueAt)}`,
    item.taken && `taken by ${item.taken.by} at ${timeIn(zone, item.taken.at)}`,
  ];
  return [
    `${item.id}: ${item.title}`,
    `  ${about.filter(Boolean).join(" · ")}`,
    ...Object.entries(fields).flatMap(([name, text]) =>
      text
        ? indented(text, " ".repeat(12)).map((line, index) =>
            index === 0 ? `  ${name.padEnd(10)}${line.slice(12)}` : line,
          )
        : [],
    ),
  ];
}

function proposalText({ amount, currency, ...rest }: Proposal): string {
  const details = Object.entries(rest).flatMap(([name, value]) =>
    value == null
      ? []
      : `${name}: ${clipped(typeof value === "string" ? value : JSON.stringify(value), 300)}`,
  );
  return [...(amount ? [`${amount} ${currency}`] : []), ...details].join("\n");
}
