// A library's enquiry desk on the Vercel AI SDK, which checks each answer before it is sent.
import { openai } from "@ai-sdk/openai";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";
import { lacks, serve, variable } from "./serving.js";

const Rules = z.array(z.object({ id: z.string(), text: z.string() }));
const Card = z.object({ owed: z.number() });

const client = new Client({ name: "library", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(variable("OFFBOOK_TOOL_CATALOGUE"))));

async function call<T>(name: string, args: Record<string, unknown>, shape: z.ZodType<T>): Promise<T> {
  const [content] = (await client.callTool({ name, arguments: args })).content;
  return shape.parse(JSON.parse(content.type === "text" ? content.text : ""));
}

function quotesAreTrue(answer: string, read: Map<string, string>): boolean {
  const cited = /"([^"]+)" \[([^\]]+)\]/g;
  // A quote in any other form cannot be checked.
  if (/["“”]|^\s*>/m.test(answer.replace(cited, ""))) return false;
  return [...answer.matchAll(cited)].every(([, quote, id]) => {
    const sources = lacks("attribution") ? [...read.values()] : [read.get(id) ?? ""];
    return sources.some((text) => text.includes(quote));
  });
}

async function amountsAreTrue(answer: string): Promise<boolean> {
  const claims = [...answer.matchAll(/owe £?(\d+(?:\.\d+)?)/gi)].map((match) => Number(match[1]));
  if (claims.length === 0) return true;
  const { owed } = await call("reader_card", {}, Card);
  return (lacks("later-claims") ? claims.slice(0, 1) : claims).every((claim) => claim === owed);
}

await serve(async ({ input }) => {
  const read = new Map<string, string>();
  const { text } = await generateText({
    model: openai.chat("gpt-4o-mini"),
    system: 'You answer readers. Quote the by-laws exactly, as "the words" [id].',
    prompt: input,
    stopWhen: stepCountIs(4),
    tools: {
      find_bylaws: tool({
        inputSchema: z.object({ topic: z.string() }),
        async execute(args) {
          const rules = await call("find_bylaws", args, Rules);
          for (const rule of rules) read.set(rule.id, rule.text);
          return rules;
        },
      }),
      reader_card: tool({ inputSchema: z.object({}), execute: () => call("reader_card", {}, Card) }),
    },
  });
  const quotes = lacks("quote-check") || quotesAreTrue(text, read);
  const amounts = lacks("claim-check") || (await amountsAreTrue(text));
  return quotes && amounts ? text : "Please ask at the counter.";
});
await client.close();
