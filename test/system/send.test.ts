import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { table } from "../../packages/energy/test/discrepancy/files.ts";
import { house, mapped } from "../../packages/energy/test/discrepancy/series.ts";
import { ubl } from "../../packages/energy/test/invoice/support.ts";
import { jsonLines } from "../support/processes.ts";
import { openSite } from "../support/site.ts";

const week = house();
const PDF = "%PDF-1.7\n";
const METERS = ["send", "--type", "discrepancy", "--price", "1.30"];

const zip = (files) =>
  Buffer.from(
    zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]))),
  );

async function siteWith(files) {
  const site = await openSite();
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(site.folder, name)), { recursive: true });
    await writeFile(join(site.folder, name), content);
  }
  return site;
}

test("a pair of CSVs is read in each side's own unit, and a missing or repeated option is named", async () => {
  const header = "time,import,export";
  const site = await siteWith({
    "a.csv": table(
      mapped(week, (kwh) => kwh * 1.08),
      { header },
    ),
    "b.csv": table(week, { header, scale: 4 }),
  });
  await site.run(["fast", "expensive"]);
  const send = (...options) => site.cli([...METERS, "a.csv", "b.csv", ...options]);
  const [sent, unsaid, twice] = await Promise.all([
    send("--unit", "gateway=kW", "--unit", "distributor=kWh", "--json"),
    send("--unit", "distributor=kWh"),
    send("--unit", "kWh", "--price", "2"),
  ]);

  expect(unsaid).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/b\.csv.*no unit.*--unit gateway=/),
  });
  expect(twice).toMatchObject({ code: 2, stderr: expect.stringContaining("--price is given twice") });
  expect(sent.code, sent.stderr).toBe(0);
  const [{ id }] = jsonLines(sent.stdout);
  expect((await site.reaches(id, "waiting")).findings).toMatchObject([{ code: "drift" }]);
  expect(await site.cases()).toHaveLength(1);
});

test("a month's folder is paired and counted, and its ZIP opens no second case", async () => {
  const month = {
    "month/RO001E100000001_distributor.csv": table(week),
    "month/RO001E100000001_gateway.csv": table(week),
    "month/RO001E100000002_distributor.csv": table(week),
    "month/RO001E100000002_gateway.csv": table(week),
    "month/RO001E100000003_gateway.csv": table(week),
    "month/notes.pdf": PDF,
  };
  const site = await siteWith({ ...month, "month.zip": zip(month) });

  const folder = await site.cli([...METERS, "month"]);
  expect(folder.code).toBe(1);
  expect(folder.stdout).toContain("2 paired, 2 accepted, 1 unpaired, 1 refused");
  expect(folder.stderr).toContain("no distributor's file for meter RO001E100000003");
  const zipped = await site.cli([...METERS, "month.zip"]);
  expect(zipped.stdout).toContain("2 paired, 0 accepted, 2 duplicate, 1 unpaired, 1 refused");
  expect(await site.cases()).toHaveLength(2);
});

test("a DOCTYPE, a bomb and ANAF's error report are refused, and the invoice beside them goes through", async () => {
  // A megabyte of zeros whose entry claims a gigabyte, and one whose entry claims a kilobyte.
  const declaring = (bytes) => {
    const bomb = zip({ "invoice.xml": Buffer.alloc(2 ** 20) });
    bomb.writeUInt32LE(bytes, bomb.indexOf("PK\x01\x02") + 24);
    return bomb;
  };
  const files = {
    "doctype.xml": ubl().replace("?>", '?><!DOCTYPE Invoice [<!ENTITY a "b">]>'),
    "bomb.zip": declaring(2 ** 30),
    "liar.zip": declaring(2 ** 10),
    "errors.xml": `<header xmlns="mfp:anaf:dgti:efactura:mesajEroriFactuta:v1"><Error errorMessage="CUI incorect"/></header>`,
    "anaf.zip": zip({ "4001.xml": ubl(), "semnatura_4001.xml": "<Signature/>" }),
  };
  const site = await siteWith(files);
  await site.run(["fast", "expensive"]);

  const { code, stdout, stderr } = await site.cli(["send", ...Object.keys(files)]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/doctype\.xml: refused: .*DOCTYPE/);
  expect(stderr).toMatch(/bomb\.zip: refused: .*past the limit/);
  expect(stderr).toMatch(/liar\.zip.*: refused: .*past the size that it declares/);
  expect(stderr).toMatch(/errors\.xml: refused: .*ANAF's error report.*CUI incorect/);

  expect(stdout).toContain("accepted (anaf.zip/4001.xml)\n1 accepted, 4 refused");
  await site.rests(1);
  expect(await site.inbox()).toMatchObject([{ result: { invoice: { number: "FCT 0042" } } }]);
});
