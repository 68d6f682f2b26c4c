export type { Bill, BilledCall, Provider, TokenCounts } from "./bill.ts";
export type { Example } from "./classifier/classifier.ts";
export type { ReceivedRequest } from "./http.ts";
export type { Call, Directive, FaultName, RandomFaults, Script, ScriptedAnswer } from "./script.ts";
export { type Simulator, type SimulatorOptions, startSimulator } from "./simulator.ts";
