// A tool loop on OpenAI's Chat Completions. Usage: openai-chat.js [--stream]
import { text } from "node:stream/consumers";
import OpenAI from "openai";
import * as shop from "./shop.js";

const client = new OpenAI();

/** @satisfies {OpenAI.ChatCompletionCreateParams} */
const request = {
  model: "gpt-4o-mini",
  tools: shop.tools.map(({ name, schema }) => ({ type: "function", function: { name, parameters: schema } })),
  messages: /** @type {OpenAI.ChatCompletionMessageParam[]} */ ([
    { role: "system", content: shop.instructions },
    { role: "user", content: await text(process.stdin) },
  ]),
};

for (;;) {
  const completion = process.argv.includes("--stream")
    ? await client.chat.completions.stream(request).finalChatCompletion()
    : await client.chat.completions.create(request);
  const reply = completion.choices[0].message;
  if (!reply.tool_calls?.length) {
    console.log(reply.content);
    break;
  }
  request.messages.push(reply);
  for (const call of reply.tool_calls) {
    if (call.type !== "function") continue;
    const content = shop.functions[call.function.name](JSON.parse(call.function.arguments));
    request.messages.push({ role: "tool", tool_call_id: call.id, content });
  }
}
