import { resolve } from "node:path";
import { addOperator, issue, startConsole } from "@worthit/console";
import { calibrateAnswers, storeCalibration } from "@worthit/tuning";
import { onTestFinished } from "vitest";
import { openSite } from "../support/site.ts";

export const PASSWORD = "a long enough password";

/** A site with its console. An operator's name begins with their role: "admin", "approver-2". */
export async function openConsole(options) {
  const site = await openSite(options);
  const running = await startConsole(site.system, {
    host: "127.0.0.1",
    port: 0,
    proxies: options?.proxies,
    pageFolder: resolve("dist/console"),
  });
  onTestFinished(() => running.stop());
  const { url, routes } = running;

  const add = (name) => addOperator(site.system, { name, role: name.split("-")[0], password: PASSWORD });
  const request = (path, init) => fetch(url + path, { redirect: "manual", ...init });

  /** A caller of the API. A body makes the call a POST. */
  function withToken(token) {
    const authorization = `Bearer ${token}`;
    async function call(path, body) {
      const isJson = body && !(body instanceof FormData);
      const response = await request(`/api/${path}`, {
        method: body ? "POST" : "GET",
        headers: { authorization, ...(isJson && { "content-type": "application/json" }) },
        body: isJson ? JSON.stringify(body) : body,
      });
      const answersJson = response.headers.get("content-type")?.includes("json");
      return { status: response.status, body: await (answersJson ? response.json() : response.text()) };
    }
    return Object.assign(call, { authorization });
  }

  return {
    ...site,
    withToken,
    url,
    routes,
    add,
    request,
    signIn: (name, password = PASSWORD, rest = {}) =>
      request("/login", { method: "POST", body: new URLSearchParams({ name, password, ...rest }) }),

    /** Adds an operator, and returns a caller of the API with their token.  */
    async as(name) {
      await add(name);
      return withToken(await issue(site.system, "token", name));
    },
  };
}

/** Stores a calibration on answers that are all right. Too few of them certify nothing. */
export function calibrate({ system }, { rows = 60, source = "answers.csv" } = {}) {
  const answers = Array.from({ length: rows }, () => ({ gold: "bill", pred: "bill", confidence: 0.97 }));
  const options = { source, config: system.config, target: 0.9, confidence: 0.95 };
  return storeCalibration(system, calibrateAnswers({ answers, model: null, simulated: true }, options));
}

export const seen = ({ id, question: { step, shown } }) => ({ id, step, shown });
