import { withSystem } from "../context.ts";
import { command } from "../options.ts";
import { print } from "../print/output.ts";

export const doctor = command("doctor", "check the set-up; exits 1 on a fault", "doctor").action(() =>
  withSystem(doctor, () => print("The config is valid, and Postgres and Redis answer.")),
);
