import { loadMcpTools } from '@langchain/mcp-adapters';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { guard } from 'toolvouch/client';

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'example', version: '1.0.0' });
await client.connect(guard(new StdioClientTransport({ command, args }), { server: 'everything' }));
const tools = await loadMcpTools('everything', client); // Pass these to createAgent.
console.log(await tools.find(({ name }) => name === 'echo')?.invoke({ message: 'hello' }));
await client.close();
