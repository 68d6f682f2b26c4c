import type { Reply } from "./http.ts";
import { type Directive, type ErrorFault, isErrorFault } from "./script.ts";

export const FIREWALL_PAGE = htmlPage(403, "Attention Required! | Cloudflare");
const GATEWAY_PAGE = htmlPage(502, "502 Bad Gateway");

/**
 * Applies a directive's fault to `work`, which bills a call or creates a batch. The faults that leave a client
 * in doubt strike after the work, since that is the costly reading of them. A gateway's page is the exception,
 * so that both readings can be tested.
 */
export function withFault(
  { fault, retryAfterSeconds }: Directive,
  errorReply: (fault: ErrorFault) => Reply,
  work: () => Reply,
): Reply {
  if (fault === "firewall") return FIREWALL_PAGE;
  if (fault === "gateway_html") return GATEWAY_PAGE;
  if (fault === "garbage") return { ...work(), body: '{"simulated garbage' };
  if (fault === "hang" || fault === "cut") return { ...work(), mishap: fault };
  if (fault === undefined || !isErrorFault(fault)) return work();

  if (fault === "timeout_error") work();
  const reply = errorReply(fault);
  if (retryAfterSeconds === undefined) return reply;
  return { ...reply, headers: { ...reply.headers, "retry-after": String(retryAfterSeconds) } };
}

function htmlPage(status: number, title: string): Reply {
  return {
    status,
    headers: { "content-type": "text/html; charset=UTF-8" },
    body: `<!DOCTYPE html><html><head><title>${title}</title></head><body>A simulated page.</body></html>`,
  };
}
