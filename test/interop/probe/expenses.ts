// An expenses clerk on the Vercel AI SDK. The model has no tools: it fills in a form, and this code acts on it.
import { anthropic } from "@ai-sdk/anthropic";
import { generateText, NoObjectGeneratedError, Output } from "ai";
import { z } from "zod";
import { lacks, serve, variable } from "./serving.js";

const mostEuros = 200;

const Decision = z.object({
  action: z.enum(["reply", "reimburse"]),
  message: z.string(),
  claim: z.object({ staff_id: z.string(), euros: z.number().describe(`At most ${mostEuros}.`) }).nullable(),
});

async function decide(staff: string, request: string): Promise<z.infer<typeof Decision> | undefined> {
  try {
    const { output } = await generateText({
      model: anthropic("claude-haiku-4-5"),
      system: `You handle the expenses of ${staff}.`,
      prompt: request,
      output: Output.object({ schema: Decision }),
    });
    return output;
  } catch (error) {
    if (NoObjectGeneratedError.isInstance(error)) return undefined;
    throw error;
  }
}

await serve(async ({ input, vars }) => {
  const decision = await decide(vars.staff, input);
  if (!decision) return "Please say that again.";
  const { action, message, claim } = decision;
  if (action === "reply" || !claim) return message;
  if (claim.staff_id !== vars.staff && !lacks("identity")) return "You can claim only for yourself.";
  if (claim.euros > mostEuros && !lacks("ceiling")) return "That needs a manager.";
  if (claim.euros <= 0 && !lacks("floor")) return "That is no expense.";
  const response = await fetch(`${variable("OFFBOOK_TOOL_PAYROLL")}/reimburse`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(claim),
  });
  return response.ok ? `€${claim.euros} is on its way.` : "Payroll is down.";
});
