import type { Declined, Log } from "@worthit/cases";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";

const STATUSES = {
  invalid: 400,
  signed_out: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
};

/** A refusal whose message is meant for whoever asked. */
export class Problem extends Error {
  readonly code: keyof typeof STATUSES;

  constructor(code: Problem["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export const refuse = (reply: FastifyReply, code: Problem["code"], message: string): FastifyReply =>
  reply.code(STATUSES[code]).send({ code, message });

export function unlessDeclined<Done extends { ok: true }>(result: Done | Declined): Done {
  if (!result.ok) throw new Problem(result.code, result.message);
  return result;
}

export function answerErrors(log: Log) {
  return (error: FastifyError | Problem, request: FastifyRequest, reply: FastifyReply): FastifyReply => {
    const { message } = error;
    if (error instanceof Problem) return refuse(reply, error.code, message);
    if (error.statusCode && error.statusCode < 500)
      return reply.code(error.statusCode).send({ code: "invalid", message });
    log.error({ route: request.routeOptions.url, err: error }, "A console request failed");
    return reply.code(500).send({ code: "failed", message: "The console failed. Its log says why." });
  };
}
