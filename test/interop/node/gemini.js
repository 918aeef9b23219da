// A tool loop in a Gemini chat. Usage: gemini.js [--stream]
import { text } from "node:stream/consumers";
import { GoogleGenAI } from "@google/genai";
import * as shop from "./shop.js";

const chat = new GoogleGenAI({}).chats.create({
  model: "gemini-2.5-flash",
  config: {
    systemInstruction: shop.instructions,
    tools: [{ functionDeclarations: shop.tools.map(({ name, schema }) => ({ name, parametersJsonSchema: schema })) }],
  },
});

/** @type {import("@google/genai").Part[]} */
let message = [{ text: await text(process.stdin) }];
let answer = "";
while (message.length > 0) {
  const chunks = process.argv.includes("--stream")
    ? await chat.sendMessageStream({ message })
    : [await chat.sendMessage({ message })];
  message = [];
  for await (const chunk of chunks) {
    answer += chunk.text ?? "";
    for (const { id, name = "", args } of chunk.functionCalls ?? []) {
      message.push({ functionResponse: { id, name, response: { output: shop.functions[name](args) } } });
    }
  }
}
console.log(answer);
