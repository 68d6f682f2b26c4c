// A provider that answers at once, or after LATENCY_MS, in a process of its own. It notes when each call came.
import { createServer } from "node:http";
import { TRIAGE } from "../../support/messages.ts";

const latencyMs = Number(process.env.LATENCY_MS ?? 0);
const { intent, urgency, ...nouls } = TRIAGE.template;
const others = { correction: 0.02, equipment: 0.01, document: 0.01, other: 0.02 };
const reply = JSON.stringify({
  model: "jev-1.14.0",
  usage: { input_tokens: 410, output_tokens: 60 },
  answers: {
    intent: { type: "choice", ...intent, probabilities: { [intent.choice]: 0.94, ...others } },
    urgency: {
      type: "score",
      score: urgency,
      confidence: 0.8,
      probabilities: { 0: 0, 1: 0.8, 2: 0.2, 3: 0 },
    },
    ...Object.fromEntries(Object.entries(nouls).map(([id, noul]) => [id, { type: "noul", noul }])),
  },
});

let times = [];
let sample = null;

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const answer = () => response.writeHead(200, { "content-type": "application/json" }).end(reply);
  const chunks = [];
  request.on("data", (chunk) => sample ?? chunks.push(chunk));
  request.on("end", () => {
    sample ??= Buffer.concat(chunks).toString();
    times.push(performance.now());
    if (latencyMs > 0) setTimeout(answer, latencyMs);
    else answer();
  });
});
server.listen(0, "127.0.0.1", 1024, () => process.send({ url: `http://127.0.0.1:${server.address().port}` }));

process.on("disconnect", () => process.exit());
process.on("message", ({ reset }) => {
  // The first fifth is the warm-up.
  const from = Math.floor(times.length / 5);
  const perSecond = (1000 * (times.length - 1 - from)) / (times.at(-1) - times[from]);
  process.send({ calls: times.length, perSecond, sample });
  if (reset) times = [];
});
