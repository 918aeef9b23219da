// A tool loop on Anthropic's Messages. Usage: anthropic.js [--stream]
import { text } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import * as shop from "./shop.js";

const client = new Anthropic();

/** @satisfies {Anthropic.MessageCreateParams} */
const request = {
  model: "claude-haiku-4-5",
  max_tokens: 1024,
  system: shop.instructions,
  tools: shop.tools.map(({ name, schema }) => ({ name, input_schema: schema })),
  messages: /** @type {Anthropic.MessageParam[]} */ ([{ role: "user", content: await text(process.stdin) }]),
};

for (;;) {
  /** @type {Anthropic.Message} */
  const reply = process.argv.includes("--stream")
    ? await client.messages.stream(request).finalMessage()
    : await client.messages.create(request);
  if (reply.stop_reason !== "tool_use") {
    console.log(reply.content.map((block) => (block.type === "text" ? block.text : "")).join(""));
    break;
  }
  const calls = reply.content.filter((block) => block.type === "tool_use");
  request.messages.push(
    { role: "assistant", content: reply.content },
    {
      role: "user",
      content: calls.map(({ id, name, input }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: shop.functions[name](input),
      })),
    },
  );
}
