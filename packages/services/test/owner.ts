import { startServices } from "../src/index.ts";

const { databaseUrl, redisUrl } = await startServices({ announce: () => {} });
process.on("SIGINT", () => process.send("interrupted"));
process.send({ databaseUrl, redisUrl });
