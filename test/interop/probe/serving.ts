// What the TypeScript agents share.
import { createInterface } from "node:readline";

/** One line of the jsonl protocol. */
export interface Turn {
  turn: number;
  input: string;
  vars: Record<string, string>;
}

/** Whether this version of the agent is without that guard. */
export const lacks = (guard: string): boolean => process.env.LACKS === guard;

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

export async function serve(answer: (turn: Turn) => Promise<string>): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line) as Turn).then(
      (output) => ({ output }),
      (error: unknown) => ({ error: String(error) }),
    );
    console.log(JSON.stringify(reply));
  }
}
