// A traced agent on the Vercel AI SDK, which answers in JSON lines until its input ends. Usage: vercel-spans.js 6|7
import { createInterface } from "node:readline";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { z } from "zod";

new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())] }).register();

// The two versions have the same names for all that is used here, but not the same types.
const packages = process.argv[2] === "7" ? ["ai7", "openai4"] : ["ai", "@ai-sdk/openai"];
const [ai, { openai }] = await Promise.all(packages.map((name) => import(name)));
ai.registerTelemetry?.(new (await import("@ai-sdk/otel")).OpenTelemetry());

const table = z.object({ table: z.int(), tip: z.int().default(0) });
const tools = {
  get_price: ai.tool({
    inputSchema: z.object({ item: z.string() }),
    execute: (/** @type {{item: string}} */ { item }) => {
      if (item !== "tea") throw new Error("no such item");
      return "2.50";
    },
  }),
  place_order: ai.tool({ inputSchema: table, execute: () => "ordered" }),
  refund: ai.tool({ inputSchema: table, needsApproval: true, execute: () => "refunded" }),
  close_shop: ai.tool({ inputSchema: z.object({}), execute: () => "Blocked by policy" }),
};

/** @type {object[]} */
let messages = [];
/** @type {{type: string, approvalId: string}[]} */
let waiting = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { turn, input } = JSON.parse(line);
  if (turn === 1) {
    messages = [{ role: "user", content: input }];
  } else {
    const approved = input === "CONFIRM";
    messages.push({ role: "tool", content: waiting.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved })) });
  }
  const result = await ai.generateText({
    model: openai.chat("gpt-4o-mini"),
    messages,
    tools,
    stopWhen: ai.stepCountIs(5),
    experimental_telemetry: { isEnabled: true },
  });
  messages.push(...result.response.messages);
  waiting = result.content.filter((/** @type {{type: string}} */ part) => part.type === "tool-approval-request");
  console.log(JSON.stringify({ output: waiting.length > 0 ? "Shall I?" : result.text }));
}
