import { MCPServerStdio } from '@openai/agents';

const args = ['proxy', 'everything', '--', ...process.argv.slice(2)];
const server = new MCPServerStdio({ command: 'toolvouch', args }); // List it in an Agent's mcpServers.
await server.connect();
console.log(await server.callTool('echo', { message: 'hello' }));
await server.close();
