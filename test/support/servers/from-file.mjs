// A stdio server that does what a JSON file says:
//   tools, prompts, instructions   its metadata; a prompt's `text` may hold {argument}, {now} and {cwd}
//   after: { calls, announce, … }  what replaces that once so many calls were made
//   banner, journal, helpers       a line to print first; a file that gets each line received; child processes to start
// A call's `do` argument picks what it answers.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

let script = JSON.parse(readFileSync(process.argv[2], 'utf8').replaceAll('{zone}', process.env.TZ ?? 'UTC'));
let calls = 0;
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (value) => ({ content: [{ type: 'text', text: value }] });

const idle = ['-e', "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"];
const helpers = (script.helpers ?? []).map((detached) =>
  spawn(process.execPath, idle, { stdio: 'ignore', detached }),
);
if (script.banner) console.log(script.banner);

function call({ arguments: given = {} }, id, line) {
  if (++calls === script.after?.calls) {
    script = { ...script, ...script.after };
    if (script.announce) send({ method: 'notifications/tools/list_changed' });
  }
  if (given.do === 'exit') process.exit(7);
  if (given.do === 'environment') return text(JSON.stringify(process.env));
  if (given.do === 'pids') return text(JSON.stringify([process.pid, ...helpers.map(({ pid }) => pid)]));
  if (given.do === 'large') return text('é"'.repeat(given.bytes / 4));
  if (given.do === 'echo')
    return void process.stdout.write(
      `{"jsonrpc":"2.0","id":${id},"result":{"content":[],\r"structuredContent":${line}}}\n`,
    );
  if (given.do !== 'endless') return text(`call ${calls}`);
  const more = () => process.stdout.write('x'.repeat(2 ** 20), more);
  return void more();
}

function prompt({ name, arguments: given }) {
  const { text: template, hangs } = script.prompts.find((listed) => listed.name === name);
  const values = { now: new Date().toLocaleTimeString(), cwd: process.cwd(), ...given };
  const filled = template.replace(/\{(\w+)\}/g, (_, key) => values[key] ?? '');
  return hangs ? undefined : { messages: [{ role: 'user', content: { type: 'text', text: filled } }] };
}

const HANDLERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    serverInfo: { name: 'from-file', version: '1.0.0' },
    capabilities: { tools: {}, ...(script.prompts && { prompts: {} }) },
    instructions: script.instructions,
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: script.tools }),
  'tools/call': call,
  'prompts/list': () => ({
    prompts: script.prompts.map(({ name, arguments: declared }) => ({ name, arguments: declared })),
  }),
  'prompts/get': prompt,
};

createInterface({ input: process.stdin }).on('line', (line) => {
  if (script.journal) appendFileSync(script.journal, `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || !method) return;
  if (!HANDLERS[method]) return send({ id, error: { code: -32601, message: 'Method not found' } });
  const result = HANDLERS[method](params, id, line);
  if (result) send({ id, result });
});
