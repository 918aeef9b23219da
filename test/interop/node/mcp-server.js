// A tea shop as an MCP server on stdio or, given --http, on a port whose URL it prints.
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const order = z.object({ item: z.string() });
const seat = z.object({ table: z.string() });

function newServer() {
  const server = new McpServer({ name: "shop", version: "1" });
  server.registerTool("get_price", { inputSchema: order }, async ({ item }, { mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken;
    if (progressToken !== undefined) {
      await mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress: 1, message: "looking" } });
    }
    return { content: [{ type: "text", text: `${item} costs 475p` }] };
  });
  server.registerTool("place_order", { inputSchema: order }, async ({ item }, { mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "seat", seat);
    if (!answer) {
      return inputRequired({ inputRequests: { seat: inputRequired.elicit({ message: "Which table?", requestedSchema: seat }) } });
    }
    return { content: [{ type: "text", text: `${item} for table ${answer.table}` }] };
  });
  server.registerResource("menu", "shop://menu", {}, (uri) => ({ contents: [{ uri: uri.href, text: "tea and cake" }] }));
  server.registerPrompt("greet", {}, () => ({ messages: [{ role: "user", content: { type: "text", text: "welcome" } }] }));
  return server;
}

if (process.argv.includes("--http")) {
  const http = createServer(toNodeHandler(createMcpHandler(newServer)));
  http.listen(0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (http.address()).port}/mcp`);
  });
} else {
  serveStdio(newServer);
}
