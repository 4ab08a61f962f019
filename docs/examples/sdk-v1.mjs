import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { guard } from 'toolvouch/client';

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'example', version: '1.0.0' });
await client.connect(guard(new StdioClientTransport({ command, args }), { server: 'everything' }));
console.log(await client.callTool({ name: 'echo', arguments: { message: 'hello' } }));
await client.close();
