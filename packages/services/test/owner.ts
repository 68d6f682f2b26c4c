import { startServices } from "../src/index.ts";

// This process has a group of its own, so a Ctrl-C that ends the test run does not reach it.
process.on("disconnect", () => process.exit());
if (!process.connected) process.exit();

const { databaseUrl, redisUrl } = await startServices({ announce: () => {} });
process.on("SIGINT", () => process.send("interrupted"));
process.send({ databaseUrl, redisUrl });
