// Tests that call a model, as a project's own would. testdata/menu.yaml has the replies.
import { anthropic } from "@ai-sdk/anthropic";
import { streamText } from "ai";
import OpenAI from "openai";
import { expect, test } from "vitest";

test("OpenAI names a tea", async () => {
  const reply = await new OpenAI().responses.create({ model: "gpt-4o-mini", input: "Name a tea." });
  expect(reply.output_text).toBe("Assam");
});

test("Anthropic names a cake", async () => {
  const reply = streamText({ model: anthropic("claude-haiku-4-5"), prompt: "Name a cake." });
  expect(await reply.text).toBe("Battenberg");
});
