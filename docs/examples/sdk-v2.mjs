import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { guard } from 'toolvouch/client';

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'example', version: '1.0.0' });
await client.connect(guard(new StdioClientTransport({ command, args }), { server: 'everything' }));
console.log(await client.callTool({ name: 'echo', arguments: { message: 'hello' } }));
await client.close();
