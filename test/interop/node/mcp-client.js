// The TypeScript SDK's client, which tries the stateless revision first.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { capabilities, chooseTable, hearProgress, visitAll, visitor } from "./mcp-visit.js";

await visitAll(async (server) => {
  const client = new Client(visitor, { capabilities, versionNegotiation: { mode: "auto" } });
  client.setRequestHandler("elicitation/create", chooseTable);
  client.setNotificationHandler("notifications/progress", hearProgress);
  await client.connect(server instanceof URL ? new StreamableHTTPClientTransport(server) : new StdioClientTransport(server));
  return client;
});
