import { Readable } from 'node:stream';
import fc from 'fast-check';
import t from 'tap';
import { readBody } from '../../src/mcp/http/body.js';
import { readEvents } from '../../src/mcp/http/event-stream.js';
import { request } from '../../src/mcp/http/request.js';
import { decodeHeaderValue, encodeHeaderValue, routingHeaders } from '../../src/mcp/http/routing-headers.js';
import { parseJson } from '../../src/mcp/json-text.js';
import { serve } from '../support/http.js';

const SEEDED = { seed: 3, numRuns: 300 };

t.test('events read the same however the bytes are cut', async (t) => {
  const texts = fc.array(fc.string({ unit: 'binary' }).map((text) => JSON.stringify(text)));
  const property = fc.asyncProperty(
    texts,
    fc.constantFrom('\n', '\r\n'),
    fc.integer({ min: 1, max: 40 }),
    async (sent, end, size) => {
      const bytes = Buffer.from(sent.map((text) => `: note${end}data: ${text}${end}${end}`).join(''));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const read = [];
      await readEvents(Readable.from(chunks), (_type, data) => read.push(data.toString()));
      return JSON.stringify(read) === JSON.stringify(sent);
    },
  );
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('what has no end is refused at the limit', async (t) => {
  const origin = await serve(t, ({ url }, response) => {
    const piece = url === '/lines' ? 'data: more\n'.repeat(1000) : 'x'.repeat(10_000);
    const pour = () => response.write(piece, (error) => error ?? setImmediate(pour));
    pour();
  });
  const get = (path) => request(new URL(path, origin));
  await t.rejects(readBody(await get('/line'), 1e6), { code: 'invalid' });
  for (const path of ['/line', '/lines'])
    await t.rejects(
      readEvents(await get(path), () => t.fail('no event'), 1e6),
      { code: 'invalid' },
    );
});

t.test('a body reads the same however the bytes are cut', async (t) => {
  const property = fc.asyncProperty(fc.array(fc.uint8Array({ minLength: 1 })), async (parts) => {
    const whole = Buffer.concat(parts);
    const message = Object.assign(Readable.from(parts.map((part) => Buffer.from(part))), { headers: {} });
    return whole.equals(await readBody(message, whole.length));
  });
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('empty lines count for the memory that they take', async (t) => {
  const lines = (count) => readEvents(Readable.from([Buffer.from('data\n'.repeat(count))]), () => {}, 1000);
  await t.resolves(lines(10));
  const keepAlives = Readable.from(Array.from({ length: 100 }, () => Buffer.from(': ping\r\n\r\n')));
  await t.resolves(readEvents(keepAlives, () => {}, 1000));
  await t.rejects(lines(100), { code: 'invalid' });
});

t.test('any text becomes a header value that reads back', async (t) => {
  const texts = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string().map((text) => `=?base64?${text}?=`),
  );
  const property = fc.property(texts, (text) => {
    const value = encodeHeaderValue(text);
    return /^[!-~]([\t -~]*[!-~])?$/.test(value) && decodeHeaderValue(value) === text;
  });
  t.doesNotThrow(() => fc.assert(property, SEEDED));
  t.equal(decodeHeaderValue('=?base64?SGVsbG8?='), undefined);
});

t.test('only marked arguments that have a header form are mirrored', async (t) => {
  const marked = (name) => ({ 'x-mcp-header': name });
  const properties = {
    a: marked('A'),
    b: { properties: { c: marked('C') } },
    big: marked('Big'),
    none: marked('None'),
    bad: marked('X: y'),
    plain: {},
  };
  const args = parseJson(
    '{"a":1e2,"b":{"c":false},"big":12345678901234567891,"none":null,"bad":"v","plain":"v"}',
  );
  t.strictSame(
    routingHeaders(
      { method: 'tools/call', params: { name: 'é', arguments: args } },
      { inputSchema: { properties } },
    ),
    {
      'mcp-method': 'tools/call',
      'mcp-name': '=?base64?w6k=?=',
      'mcp-param-a': '100',
      'mcp-param-c': 'false',
    },
  );
});
