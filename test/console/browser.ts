import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { PASSWORD } from "./support.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)));

export const executablePath = process.env.WORTHIT_TEST_BROWSER || onPath.find((file) => existsSync(file));

export const launchBrowser = () => chromium.launch({ executablePath });

/** A signed-in page. The test fails if it throws, breaks its content policy or asks for anything from elsewhere. */
export async function signIn(browser, site, name, path = "/", options = {}) {
  await site.add(name);
  const context = await browser.newContext({ baseURL: site.url, locale: "en-GB", ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(site.url) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  expect((await page.goto(path)).status()).toBe(401);
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in" }).click();
  return page;
}

export async function violations(page) {
  const { source } = axe;
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(source);
  const found = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return found.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
