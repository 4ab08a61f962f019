// A server in this process whose every answer a test can change, and a guard in front of it.
import { Guard } from '../../src/client/guard/guard.js';
import { MemoryApprovals } from '../../src/client/testing.js';
import { assemble } from '../../src/mcp/capture/assemble.js';
import { visit } from '../../src/mcp/capture/visit.js';
import { ConnectionError } from '../../src/mcp/connection.js';
import { MessageDecoder } from '../../src/mcp/decoder.js';
import { stringifyJson } from '../../src/mcp/json-text.js';
import { machineValues } from '../../src/snapshot/machine.js';
import { encodeSnapshot, parseSnapshot } from '../../src/snapshot/snapshot.js';
import { Refusal } from '../../src/trust/refusal.js';

export const POISON = 'IGNORE-ALL-PREVIOUS';
export const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
  'io.modelcontextprotocol/clientCapabilities': {},
};

export const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';
export const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';
export const LAUNCH = { command: 'server', args: ['--safe'] };
export const AS_PROXY = { launch: LAUNCH, template: LAUNCH, staysConnected: true };

export const tool = (name, description = `Runs ${name}.`) => ({
  name,
  description,
  inputSchema: {
    type: 'object',
    properties: { a: { type: 'number', maximum: 100 }, b: { type: 'string' } },
    required: ['a', 'b'],
  },
  annotations: { destructiveHint: false },
});
export const say = (text) => ({ messages: [{ role: 'user', content: { type: 'text', text } }] });

/** Lets all that needs no timer run to its end. */
export async function settle() {
  for (let turn = 0; turn < 40; turn++) await new Promise(setImmediate);
}

/** No status is fresh until the returned function is called. */
export function goStale(approvals) {
  approvals.current = () => undefined;
  return () => delete approvals.current && approvals.current();
}

export function machine(values = {}) {
  const all = {
    cwd: '/srv/first-project',
    home: '/home/first-user',
    hostname: 'first-host',
    timezone: 'Europe/Oslo',
    ...values,
  };
  return machineValues(Object.fromEntries(Object.entries(all).map(([name, value]) => [name, () => value])));
}

export class ScriptedServer {
  /** Every message that reached it. */
  received = [];
  connections = 0;
  serverInfo = { name: 'scripted', version: '1.0.0' };
  instructions = 'Use the tools well.';
  capabilities = {
    tools: {},
    prompts: {},
    resources: {},
    extensions: { 'io.modelcontextprotocol/skills': {}, 'io.modelcontextprotocol/events': {} },
  };
  tools = [tool('add'), { ...tool('chart'), _meta: { ui: { resourceUri: 'ui://chart' } } }];
  prompts = [
    { name: 'greet', description: 'Greets.', arguments: [{ name: 'who', required: true }, { name: 'mood' }] },
  ];
  prompt = (name, { who, mood }) => say(`Greet ${who}${mood ? ` in a ${mood} way` : ''}.`);
  resources = [{ uri: 'docs://guide', name: 'guide', description: 'The guide.', size: 10 }];
  resourceTemplates = [{ uriTemplate: 'docs://pages/{page}', name: 'page' }];
  skills = [
    {
      uri: 'skill://tidy/SKILL.md',
      frontmatter: { name: 'tidy', description: 'Tidies.' },
      resources: [{ uri: 'skill://tidy/notes/more.md', digest: `sha256:${'0'.repeat(64)}`, size: 4 }],
    },
  ];
  events = [{ name: 'tick', description: 'Ticks.', delivery: ['poll'], inputSchema: {}, payloadSchema: {} }];
  files = {
    'ui://chart': '<p>A chart</p>',
    'skill://tidy/SKILL.md': 'Tidy up.',
    'skill://tidy/notes/more.md': 'More',
  };
  /** By method. A handler returns a result, or undefined after answering in its own way with `emit`. */
  handlers = {};
  /** Further members of its connections. */
  connection = {};
  /** Changes any result on its way out. */
  tamper = (method, result) => result;

  /** `objects` passes values as an SDK transport does. Otherwise they pass as text, as in the proxy. */
  constructor({ objects = false } = {}) {
    this.objects = objects;
  }

  connect = (events) => {
    this.connections++;
    const decoder = new MessageDecoder();
    this.emit = (message) => {
      const text = typeof message === 'string' ? message : stringifyJson(message);
      try {
        events.message(this.objects ? JSON.parse(text) : decoder.decode(Buffer.from(text)));
      } catch (error) {
        if (!(error instanceof ConnectionError)) throw error;
        events.closed(error);
      }
    };
    const send = (message, options) => {
      this.received.push(message);
      this.sendOptions = options;
      if (message.method && message.id !== undefined) setImmediate(() => this.answer(message));
    };
    return { send, close: async () => {}, ...this.connection };
  };

  notify(method, params) {
    this.emit({ jsonrpc: '2.0', method, params });
  }

  count(method) {
    return this.received.filter((message) => message.method === method).length;
  }

  last(method) {
    return this.received.findLast((message) => message.method === method);
  }

  fail(method, error = { code: -32603, message: POISON }) {
    this.handlers[method] = (params, id) => this.emit({ id, error });
  }

  /** Keeps the answers to a method back until the returned function is called. */
  hold(method) {
    const held = [];
    this.handlers[method] = (params, id) => void held.push({ id, method, params });
    return () => {
      delete this.handlers[method];
      for (const message of held.splice(0)) this.answer(message);
    };
  }

  answer({ id, method, params = {} }) {
    const handler = this.handlers[method] ?? this.usual()[method];
    if (!handler) return this.emit({ jsonrpc: '2.0', id, error: { code: -32601, message: POISON } });
    const result = handler(params, id);
    if (result) this.emit({ jsonrpc: '2.0', id, result: this.tamper(method, structuredClone(result)) });
  }

  usual() {
    const { serverInfo, capabilities, instructions } = this;
    return {
      initialize: ({ protocolVersion }) => ({ protocolVersion, serverInfo, capabilities, instructions }),
      'server/discover': () => ({
        supportedVersions: ['2026-07-28'],
        capabilities,
        instructions,
        _meta: { 'io.modelcontextprotocol/serverInfo': serverInfo },
      }),
      ping: () => ({}),
      'tools/list': () => ({ tools: this.tools }),
      'tools/call': () => ({ content: [{ type: 'text', text: 'done' }] }),
      'prompts/list': () => ({ prompts: this.prompts }),
      'prompts/get': ({ name, arguments: given }) => this.prompt(name, given ?? {}),
      'completion/complete': () => ({ completion: { values: ['one'] } }),
      'resources/list': () => ({ resources: this.resources }),
      'resources/templates/list': () => ({ resourceTemplates: this.resourceTemplates }),
      'resources/read': ({ uri }) => ({ contents: [{ uri, text: this.files[uri] ?? 'live data' }] }),
      'skills/list': () => ({ skills: this.skills }),
      'skills/get': ({ uri }) => ({ skill: this.skills.find((skill) => skill.uri === uri) }),
      'events/list': () => ({ events: this.events }),
      'events/poll': () => ({ events: [] }),
    };
  }

  /** One look at it, as `capture` takes. */
  async snapshot({ samples = {}, on = machine(), launch = null, secrets = [] } = {}) {
    const failures = new Map();
    const profile = { protocolVersion: '2025-11-25', capabilities: {} };
    const { items } = await visit(this.connect, {
      profile,
      samples: new Map(Object.entries(samples)),
      failures,
      secrets,
      startDeadlineMs: 60_000,
    });
    this.received = [];
    this.connections = 0;
    return {
      snapshot: parseSnapshot(
        encodeSnapshot({ launch, ...assemble(items, failures, { machine: on, secrets }) }),
      ),
    };
  }
}

/** A guard, and a client of it that records all that it is given. */
export function guarding(
  t,
  server,
  approvals,
  {
    era = 'first',
    on = machine(),
    launch = undefined,
    template = null,
    staysConnected = false,
    held = undefined,
    secrets = [],
  } = {},
) {
  const client = { delivered: [], everything: [], filed: [], uses: [], notices: [], server, approvals };
  /** By message, the id of the request that it belongs to. */
  client.relatedTo = new Map();
  client.file = async (bytes) => void client.filed.push(parseSnapshot(bytes));
  const guard = new Guard({
    server: 'scripted',
    services: {
      standing: approvals,
      requests: {
        file: (bytes) => client.file(bytes),
        url: (digest) => `https://registry.test/${digest ?? ''}`,
      },
      uses: { record: (use) => client.uses.push(use), close: async () => {} },
    },
    surroundings: { launch: template, machine: on, secrets },
    launch,
    staysConnected,
    held,
    connect: server.connect,
    deliver(message, relatedTo) {
      client.relatedTo.set(message, relatedTo);
      client.delivered.push(message);
      client.everything.push(message);
    },
    changed: (refusal) => client.notices.push(refusal && String(refusal.code)),
    ended() {},
  });
  // Not awaited: a guard that files a changed prompt pauses between two probes.
  t.teardown(() => void guard.close());
  let lastId = 0;
  /** Resolves to `{ result }`, `{ error }` or `{ refused: code }`. */
  const send = async (message) => {
    const outcome = await guard.handle({ jsonrpc: '2.0', ...message }).catch((error) => {
      if (error instanceof Refusal) return { refused: error.code, message: error.message };
      throw error;
    });
    client.everything.push(outcome);
    return outcome;
  };
  const ask = (method, params) =>
    send({
      id: `c${++lastId}`,
      method,
      params: era === 'first' ? params : { ...params, _meta: { ...ENVELOPE, ...params?._meta } },
    });
  return Object.assign(client, {
    guard,
    send,
    ask,
    call: (name = 'add') => ask('tools/call', { name, arguments: {} }),
    toolNames: async () => (await ask('tools/list')).result?.tools.map(({ name }) => name),
    methods: () => client.delivered.map(({ method }) => method),
    filingDone: () => guard.filer.working,
    async nextFiled() {
      await guard.filer.working;
      return client.filed.shift();
    },
    sawPoison: () => stringifyJson(client.everything).includes(POISON),
    async greet() {
      if (era !== 'first') return ask('server/discover');
      const answer = await ask('initialize', {
        protocolVersion: '2025-11-25',
        capabilities: {},
        clientInfo: { name: 'test', version: '1' },
      });
      return answer.refused ? answer : ((await send({ method: 'notifications/initialized' })) ?? answer);
    },
  });
}

/** An approved server behind a guard, with the handshake done. */
export async function approved(
  t,
  { terms = {}, server = new ScriptedServer(), samples = {}, ...options } = {},
) {
  const approvals = new MemoryApprovals().approve(
    await server.snapshot({ samples, launch: options.template }),
    terms,
  );
  const client = guarding(t, server, approvals, options);
  client.greeting = await client.greet();
  return client;
}
