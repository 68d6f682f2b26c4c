import { demoDay, demoDiscrepancies, demoInvoices } from "@worthit/energy";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/site.ts";
import { executablePath, launchBrowser, signIn, violations } from "./browser.ts";
import { openConsole } from "./support.ts";

const ENGLISH = /(?<!\p{L})(?:the|is|was|has|and|not|with|for|of)(?!\p{L})/iu;
const WIDTHS = { desktop: 1366, phone: 390 };

// With WORTHIT_TEST_SCREENSHOTS set to a folder, it also saves a picture of each page there.
test.skipIf(!executablePath).each(["en", "ro"])(
  "every page fits a desktop and a phone, and axe finds nothing, in %s",
  async (language) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const site = await openConsole({
      config: { language, tenants: {}, thresholds: { review: 0.9 }, labels: { earlyShare: 1 } },
    });
    await site.run();
    const events = [...demoDay(new Date()), ...demoDiscrepancies(), ...demoInvoices(new Date())];
    await site.push(...events);
    await site.rests(events.length);
    for (const id of ["d-3", "invoice-1"]) await site.decide(id);
    await site.rests(events.length);
    const admin = await site.as("admin-2");
    for (const { id, questions } of (await admin("labels")).body.cases.slice(0, 6))
      await admin("labels", { id, answers: Object.fromEntries(questions.map(({ gate }) => [gate, true])) });
    await admin("calibration/run", { target: 0.9 });
    const page = await signIn(browser, site, "admin");
    if (language === "ro") await page.getByTitle("Română").click();

    const pages = {
      inbox: ["/", ".item"],
      message: ["/?id=m-7", "textarea"],
      invoice: ["/?id=invoice-5", "tr.noted"],
      discrepancy: ["/case?id=d-3", ".recharts-reference-area"],
      answered: ["/case?id=m-1", ".timeline"],
      review: ["/review", "article blockquote, .state"],
      sample: ["/review?show=sample", ".label"],
      cases: ["/cases", "tbody"],
      lists: ["/lists", "thead"],
      overview: ["/overview", ".recharts-bar"],
      savings: ["/savings", ".big"],
      calibration: ["/calibration", "tbody"],
      tenants: ["/tenants", "tbody"],
      controls: ["/controls", ".rows"],
      login: ["/login", "form"],
    };
    const faults = [];
    for (const [size, width] of Object.entries(WIDTHS)) {
      await page.setViewportSize({ width, height: 850 });
      await page.emulateMedia({ colorScheme: (size === "phone") === (language === "ro") ? "light" : "dark" });
      for (const [name, [path, sign]] of Object.entries(pages)) {
        await page.goto(path);
        await page.locator(sign).first().waitFor();
        await until(async () => expect(await page.getByText(/^(Loading|Se încarcă)…$/).count()).toBe(0));
        const folder = process.env.WORTHIT_TEST_SCREENSHOTS;
        if (folder)
          await page.screenshot({ path: `${folder}/${language}-${size}-${name}.png`, fullPage: true });
        const found = await violations(page);
        if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) found.push("too wide");
        // Quotations are people's own words, and a simulated model writes English.
        await page.evaluate("document.querySelectorAll('blockquote').forEach((quote) => quote.remove())");
        const lines = (await page.locator("body").innerText()).split("\n");
        if (language === "ro")
          found.push(...lines.filter((line) => ENGLISH.test(line) && !/simulated/i.test(line)));
        faults.push(...found.map((fault) => `${size} ${name}: ${fault}`));
      }
    }
    expect(faults).toEqual([]);
  },
  240_000,
);
