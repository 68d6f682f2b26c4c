export * from "@worthit/agents";
export type {
  AlertOptions,
  Answer,
  Answers,
  Check,
  ClaudeOptions,
  Decision,
  Duration,
  Example,
  Exhibit,
  Failure,
  FailureReason,
  Finding,
  Flow,
  FlowContext,
  FlowEvent,
  Gate,
  GroupOptions,
  History,
  HumanOptions,
  InputFile,
  Json,
  NoteOptions,
  Proposal,
  Reader,
  Reading,
  Records,
  ReplyOptions,
  RunContext,
  Steps,
  Triage,
  TriageOptions,
  Worth,
} from "@worthit/engine";
export { choice, decodeText, noul, score, TextError } from "@worthit/engine";
export { z } from "zod";
export { defineConfig, type WorthitConfig } from "./config/define.ts";
export { type Accepts, defineFlow } from "./flow.ts";
export { Outcome } from "./platform/outcome.ts";
export {
  httpProducer,
  type NewEvent,
  type Producer,
  type Receipt,
  streamProducer,
} from "./platform/producer.ts";
