// An agent on the Vercel AI SDK. Usage: vercel.js responses|chat|anthropic [--stream]
import { text } from "node:stream/consumers";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import * as shop from "./shop.js";

/** @type {Record<string, import("ai").LanguageModel>} */
const models = {
  responses: openai("gpt-4o-mini"),
  chat: openai.chat("gpt-4o-mini"),
  anthropic: anthropic("claude-haiku-4-5"),
};

const request = {
  model: models[process.argv[2]],
  system: shop.instructions,
  prompt: await text(process.stdin),
  stopWhen: stepCountIs(5),
  tools: {
    get_price: tool({ inputSchema: z.object({ item: z.string() }), execute: shop.getPrice }),
    place_order: tool({
      inputSchema: z.object({ items: z.array(z.string()), table: z.int() }),
      execute: shop.placeOrder,
    }),
  },
};

if (process.argv.includes("--stream")) {
  const result = streamText(request);
  // The SDK only logs an event that it cannot read, and carries on.
  for await (const part of result.fullStream) {
    if (part.type === "error") throw part.error;
  }
  console.log(await result.text);
} else {
  console.log((await generateText(request)).text);
}
