// What the Node programs do with each MCP server that is named on standard input.
import { text } from "node:stream/consumers";

export const visitor = { name: "visitor", version: "1" };
export const capabilities = { elicitation: {} };

/** @returns {{action: "accept", content: {table: string}}} */
export function chooseTable() {
  return { action: "accept", content: { table: "4" } };
}

/** @type {(message: string | undefined) => void} */
let onProgress = () => {};

/**
 * The SDK's own `onprogress` loses a notification that it reads together with the response.
 * @param {{params: {message?: string}}} notification
 */
export function hearProgress({ params }) {
  onProgress(params.message);
}

/** @param {(server: {command: string, args: string[]} | URL) => Promise<any>} connect */
export async function visitAll(connect) {
  for (const name of (await text(process.stdin)).trim().split(/\s+/)) {
    const address = new URL(process.env[`OFFBOOK_TOOL_${name.toUpperCase()}`] ?? "");
    const client = await connect(process.argv[2] === "stdio" ? { command: "offbook", args: ["mcp", name] } : address);
    /** @type {{tools: {name: string}[]}} */
    const { tools } = await client.listTools();
    const heard = new Promise((resolve) => (onProgress = resolve));
    const _meta = { customer: "sarah", progressToken: "price" };
    const price = await client.callTool({ name: "get_price", arguments: { item: "crème brûlée" }, _meta });
    const said = [
      tools.map((tool) => tool.name).join(" "),
      price.content[0].text,
      await heard,
      (await client.callTool({ name: "place_order", arguments: { item: "tea" } })).content[0].text,
      (await client.readResource({ uri: "shop://menu" })).contents[0].text,
      (await client.getPrompt({ name: "greet" })).messages[0].content.text,
    ];
    if ((await client.callTool({ name: "refund" }).catch(() => ({ isError: true }))).isError) {
      said.push("no refund");
    }
    console.log(`${name}: ${said.join("; ")}`);
    await client.close();
  }
}
