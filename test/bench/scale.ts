import { fastWorkerRate, onRig, sameWork } from "./rig/rig.ts";

/** One, two and four fast workers on one database, with the CPU time that a case takes of them and of Postgres. */
export function benchScale() {
  return onRig(async (rig) => {
    const stub = await rig.stub();
    const figures = {};
    for (const [name, eventOf] of Object.entries({ sameWork, template: undefined })) {
      for (const workers of [1, 2, 4]) {
        const { perSecond, workerMs, postgresMs } = await fastWorkerRate(rig, stub, {
          cases: 20_000,
          concurrency: 250,
          workers,
          eventOf,
        });
        figures[`${name} × ${workers}`] = { perSecond: Math.round(perSecond), workerMs, postgresMs };
      }
    }
    return figures;
  });
}
