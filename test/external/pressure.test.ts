// Requests that are too large, too deep or too slow, all at once, on a registry that may not pass 512 MB.
import { execFileSync } from 'node:child_process';
import { request } from 'node:http';
import { connect } from 'node:net';
import t from 'tap';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { MAX_SNAPSHOT_BYTES } from '../../src/snapshot/limits.js';
import { PAYLOAD_TYPE } from '../../src/trust/envelope.js';
import { memoryOf, serving } from '../support/operations.js';
import { snapshotOf, startRegistry } from '../support/registry.js';

const CAP_MIB = 488;
const FILING = '/v1/servers/a/requests?source=guard';

// Node 24 maps 512 MiB for code as it starts. The limit counts that although it is not in memory.
const emptyNode = execFileSync(process.execPath, ['-p', 'fs.readFileSync("/proc/self/status", "utf8")']);
const codeRangeMib = Number(/VmData:\s*(\d+)/.exec(String(emptyNode))[1]) > 512 * 1024 ? 512 : 0;

const r = await startRegistry(t);
const { url, pid } = await serving(t, ['--data', r.location.data, '--port', '0'], {
  // As the operations guide says. Node must know of the cap, or it puts off collecting garbage.
  env: { NODE_OPTIONS: '--max-old-space-size=256' },
  through: ['prlimit', `--data=${(CAP_MIB + codeRangeMib) * 2 ** 20}`],
});
const api = new RegistryClient({ url, token: r.token });
const newToken = async (role = 'agent') => (await r.clientFor(role)).issued.token;

/** The status, or `closed` if the registry hung up on a body that it would not read. */
function post(path, body, token, headers = {}) {
  const type = path === FILING ? 'application/octet-stream' : 'application/json';
  const options = {
    method: 'POST',
    agent: false,
    headers: { authorization: `Bearer ${token}`, 'content-type': type, ...headers },
  };
  return new Promise((resolve) =>
    request(url + path, options, (response) => resolve(response.resume().statusCode))
      .on('error', () => resolve('closed'))
      .end(body),
  );
}

/** Sends `start`, then a byte a second, and gives whatever the registry answered before it hung up. */
async function dribble(start) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  let answer = '';
  socket.on('data', (text) => (answer += text)).write(start);
  const timer = setInterval(() => socket.write(' '), 1000);
  await new Promise((resolve) => socket.on('close', resolve));
  clearInterval(timer);
  return answer.slice(0, 12);
}

const head = `POST ${FILING} HTTP/1.1\r\nhost: a\r\ncontent-type: application/octet-stream\r\ncontent-length: 1000\r\n`;
const slow = Promise.all([
  ...Array.from({ length: 200 }, () => dribble(`${head}x-slow: `)),
  dribble(`${head}authorization: Bearer ${r.token}\r\n\r\n`),
  dribble(`${head}\r\n`),
]);

await t.test('oversized', async (t) => {
  const body = Buffer.alloc(2 * MAX_SNAPSHOT_BYTES, ' ');
  const tokens = await Promise.all(Array.from({ length: 12 }, () => newToken()));
  const answers = await Promise.all(
    tokens.flatMap((token) => [
      post(FILING, body, token),
      post(FILING, body, token, { 'transfer-encoding': 'chunked' }),
      post(FILING, body, 'unknown'),
    ]),
  );
  t.same(
    answers.filter((answer) => ![401, 413, 429, 'closed'].includes(answer as never)),
    [],
  );
});

await t.test('deep, or dense with values, and just inside the limit of size', async (t) => {
  const repeated = (start, unit, end, size) => start + unit.repeat((size - 200) / unit.length) + end;
  const inSnapshot = (unit, size = MAX_SNAPSHOT_BYTES - 200) => {
    const [start, end] = String(snapshotOf('HERE')).split('"HERE"');
    return repeated(`${start}[`, unit, `0]${end}`, size);
  };
  for (const [name, path, body] of [
    ['nested lists', FILING, repeated('', '[', '', MAX_SNAPSHOT_BYTES)],
    [
      'nested lists that close',
      FILING,
      '['.repeat(MAX_SNAPSHOT_BYTES / 2) + ']'.repeat(MAX_SNAPSHOT_BYTES / 2),
    ],
    ['empty objects', FILING, inSnapshot('{},')],
    ['numbers', FILING, inSnapshot('0,')],
    ['as many objects as may be', FILING, inSnapshot('{},', 440_000).replace('0]', '0 ]')],
    [
      'as many keys as may be',
      FILING,
      inSnapshot(
        `{${Array.from({ length: 149_000 }, (_, n) => `"${n}${'k'.repeat(n ? 98 : 0) || '€'}":0`)}},`,
        16.7e6,
      ).replace('0]', '0 ]'),
    ],
    [
      'a policy with a nested payload',
      '/v1/policies',
      JSON.stringify({
        payloadType: PAYLOAD_TYPE,
        signatures: [{ sig: 'AAAA' }],
        payload: btoa('['.repeat(2e6) + ']'.repeat(2e6)),
      }),
    ],
    ['a nested policy', '/v1/policies', '['.repeat(3_000_000) + ']'.repeat(3_000_000)],
    ['a dense policy', '/v1/policies', repeated('[', '{},', '0]', 6_000_000)],
  ]) {
    const tokens = await Promise.all([1, 2, 3].map(() => newToken('approver')));
    const answers = await Promise.all(tokens.map((token) => post(path, body, token)));
    t.same(
      answers.filter((answer) => ![400, 413, 422].includes(answer as number)),
      [],
      `${name}, ${Math.round(memoryOf(pid, 'VmHWM'))} MiB so far`,
    );
  }
});

await t.test('the largest honest snapshots still go in and come out', async (t) => {
  const filings = [1, 2].map(async (n) => {
    const agent = await r.clientFor('agent', { at: url });
    const { digest } = await agent.fileRequest(
      'large',
      snapshotOf('€' + `${n}`.repeat(MAX_SNAPSHOT_BYTES - 1000)),
      'guard',
    );
    await agent.snapshot(digest);
    return digest;
  });
  const digests = await Promise.all(filings);
  const headers = { authorization: `Bearer ${await newToken()}` };
  const unread = [];
  for (const digest of digests.concat(digests))
    unread.push(await fetch(`${url}/v1/snapshots/${digest}`, { headers }));
  t.same(
    unread.map(({ status }) => status),
    [200, 429, 200, 429],
    'readers who stall hold one copy of one',
  );
  await t.resolves(api.snapshot(await r.file('small', 'one')));
  await Promise.all(unread.map(({ body }) => body.cancel()));
});

await t.test('slow', async (t) => {
  t.same([...new Set(await slow)].sort(), ['HTTP/1.1 401', 'HTTP/1.1 408']);
});

await t.resolves(api.status('a'));
t.ok(memoryOf(pid, 'VmHWM') < CAP_MIB, `at most ${Math.round(memoryOf(pid, 'VmHWM'))} MiB`);
