import { createMCPClient } from '@ai-sdk/mcp';
import { Experimental_StdioMCPTransport as StdioTransport } from '@ai-sdk/mcp/mcp-stdio';
import { guard } from 'toolvouch/client';

const [command, ...args] = process.argv.slice(2);
const transport = guard(new StdioTransport({ command, args }), { server: 'everything' });
const client = await createMCPClient({ transport });
const tools = await client.tools(); // Pass these to generateText or streamText.
console.log(await tools.echo.execute({ message: 'hello' }));
await client.close();
