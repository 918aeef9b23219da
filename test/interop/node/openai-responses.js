// A tool loop on OpenAI's Responses. Usage: openai-responses.js [--stream]
import { text } from "node:stream/consumers";
import OpenAI from "openai";
import * as shop from "./shop.js";

const client = new OpenAI();

/** @satisfies {OpenAI.Responses.ResponseCreateParams} */
const request = {
  model: "gpt-4o-mini",
  instructions: shop.instructions,
  tools: shop.tools.map(({ name, schema }) => ({ type: "function", name, parameters: schema, strict: false })),
  input: /** @type {OpenAI.Responses.ResponseInput} */ ([{ role: "user", content: await text(process.stdin) }]),
};

for (;;) {
  /** @type {OpenAI.Responses.Response} */
  const reply = process.argv.includes("--stream")
    ? await client.responses.stream(request).finalResponse()
    : await client.responses.create(request);
  const calls = reply.output.filter((item) => item.type === "function_call");
  if (calls.length === 0) {
    console.log(reply.output_text);
    break;
  }
  request.input.push(...calls);
  for (const call of calls) {
    const output = shop.functions[call.name](JSON.parse(call.arguments));
    request.input.push({ type: "function_call_output", call_id: call.call_id, output });
  }
}
