import { mkdtemp, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { messageEvent } from "../support/messages.ts";
import { jsonLines, launch } from "../support/processes.ts";
import { until } from "../support/site.ts";

/** Closed ports on loopback: a command that used any of these would fail. */
const HOSTILE = {
  DATABASE_URL: "postgres://127.0.0.1:1/none",
  REDIS_URL: "redis://127.0.0.1:1",
  ANTHROPIC_FOUNDRY_API_KEY: "a-real-key",
  ANTHROPIC_FOUNDRY_BASE_URL: "http://127.0.0.1:1",
  TYPESAFE_API_KEY: "a-real-key",
  TYPESAFE_BASE_URL: "http://127.0.0.1:1",
};

const isListening = (url) =>
  new Promise((resolve) => {
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    socket.on("connect", () => resolve(Boolean(socket.destroy()))).on("error", () => resolve(false));
  });

describe("on private servers", () => {
  test("the demo shows every route, says that it is simulated, and ignores the environment's providers", async () => {
    const { code, stdout, stderr } = await launch(["demo"], { cwd: process.cwd(), env: HOSTILE }).ended;
    expect(code, stderr).toBe(0);
    for (const route of [
      "template",
      "model",
      "model (night)",
      "human (approved)",
      "human (danger",
      "human (rejected)",
      "none",
    ]) {
      expect(stdout).toContain(`  ${route}`);
    }
    expect(stdout).toMatch(/^\d\d:\d\d:\d\d +\S+ +message +jev \d+ \+ haiku \d+\/\d+ +0\.\d+ +model +6$/m);
    expect(stdout).toMatch(/Net +\d+\.\d\d RON/);
    expect(stdout).toContain("Simulated: the models are local stand-ins");
  });

  test("dev answers a message of your own, is joined by other commands, and leaves nothing after Ctrl-C", async () => {
    const cwd = await mkdtemp(join(tmpdir(), "worthit-dev-"));
    const dev = launch(["dev"], { cwd, env: HOSTILE });
    onTestFinished(async () => {
      dev.child.kill("SIGINT");
      await dev.ended;
      await rm(cwd, { recursive: true, force: true });
    });
    await until(() => expect(dev.output.stdout, dev.output.stderr).toContain("Ctrl-C"));
    const urls = dev.output.stdout.match(/(http|redis|postgres):\/\/\S+/g);

    const redis = new Redis(urls.find((url) => url.startsWith("redis")));
    await redis.xadd(
      "worthit:events",
      "*",
      "event",
      JSON.stringify(
        messageEvent("mine", "Nu pricep de ce trebuie să plătesc pe septembrie dacă am panouri"),
      ),
    );
    await until(async () =>
      expect(JSON.stringify(await redis.xrange("worthit:outcomes", "-", "+"))).toContain("member-mine"),
    );
    const joining = { ...HOSTILE, DATABASE_URL: "", REDIS_URL: "" };
    const doctor = await launch(["doctor", "--live"], { cwd, env: joining }).ended;
    expect(doctor.code, doctor.stdout).toBe(0);
    redis.disconnect();
    const shown = await launch(["case", "mine", "--json"], { cwd, env: {} }).ended;
    expect(jsonLines(shown.stdout)).toMatchObject([
      { route: "template", simulated: true, reply: expect.stringContaining("111,91 lei") },
    ]);

    dev.child.kill("SIGINT");
    expect((await dev.ended).code).toBe(0);
    expect(await Promise.all(urls.map(isListening))).toEqual(urls.map(() => false));
  });
});
