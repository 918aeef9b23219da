// Version 1 of the TypeScript SDK's client, which knows only the handshake.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, ProgressNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { capabilities, chooseTable, hearProgress, visitAll, visitor } from "./mcp-visit.js";

await visitAll(async (server) => {
  const client = new Client(visitor, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, chooseTable);
  client.setNotificationHandler(ProgressNotificationSchema, hearProgress);
  await client.connect(server instanceof URL ? new StreamableHTTPClientTransport(server) : new StdioClientTransport(server));
  return client;
});
