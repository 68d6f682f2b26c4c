import { migrate } from "@worthit/cases";
import { startServices } from "@worthit/services";
import postgres from "postgres";

/** One Postgres and one Redis for the whole run. Each test clones the template and has its own key prefix. */
export default async function setup({ provide, name }) {
  const services = await startServices({ announce: console.error });
  const admin = postgres(services.databaseUrl);
  // No test cuts the power, so none needs to wait for the disk. The doctor, among the operations checks, would object.
  if (name === "system") {
    await admin`alter system set fsync = off`;
    await admin`alter system set checkpoint_flush_after = 0`;
    await admin`alter system set full_page_writes = off`;
    await admin`select pg_reload_conf()`;
  }
  await admin`create database template`;
  await admin.end();
  await migrate(new URL("/template", services.databaseUrl).href);
  provide("databaseUrl", services.databaseUrl);
  provide("redisUrl", services.redisUrl);
  return services.stop;
}
