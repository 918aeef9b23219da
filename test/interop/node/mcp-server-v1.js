// The tea shop on version 1 of the TypeScript SDK, which knows only the handshake and asks its own questions.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const inputSchema = { item: z.string() };

function newServer() {
  const server = new McpServer({ name: "shop", version: "1" });
  server.registerTool("get_price", { inputSchema }, async ({ item }, { _meta, sendNotification }) => {
    const progressToken = _meta?.progressToken;
    if (progressToken !== undefined) {
      await sendNotification({ method: "notifications/progress", params: { progressToken, progress: 1, message: "looking" } });
    }
    return { content: [{ type: "text", text: `${item} costs 475p` }] };
  });
  server.registerTool("place_order", { inputSchema }, async ({ item }) => {
    // Over HTTP this question comes on the session's GET stream, not on the call's own.
    const { content } = await server.server.elicitInput({
      message: "Which table?",
      requestedSchema: { type: "object", properties: { table: { type: "string" } } },
    });
    return { content: [{ type: "text", text: `${item} for table ${content?.table}` }] };
  });
  server.registerResource("menu", "shop://menu", {}, (uri) => ({ contents: [{ uri: uri.href, text: "tea and cake" }] }));
  server.registerPrompt("greet", {}, () => ({ messages: [{ role: "user", content: { type: "text", text: "welcome" } }] }));
  return server;
}

if (process.argv.includes("--http")) {
  /** @type {Map<unknown, StreamableHTTPServerTransport>} */
  const sessions = new Map();
  const http = createServer(async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      const id = randomUUID();
      transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => id });
      sessions.set(id, transport);
      await newServer().connect(transport);
    }
    await transport.handleRequest(request, response);
  });
  http.listen(0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (http.address()).port}/mcp`);
  });
} else {
  await newServer().connect(new StdioServerTransport());
}
