import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { formatDuration, parseDuration } from '../../src/signing/duration.js';
import { generateKey, lockKey, readKeyFile, unlockKey } from '../../src/signing/key-file.js';
import { keyLine, parsePublicKey } from '../../src/signing/key-text.js';
import { publicPem } from '../../src/trust/keys.js';
import { scratch, toolvouch } from '../support/cli.js';
import { expectRun } from '../support/transcript.js';

const PASSPHRASE = 'caf\u00e9 passphrase for tests';

t.test('a key unlocks only with its passphrase, and only unedited', async (t) => {
  const key = generateKey();
  const locked = await lockKey(key, PASSPHRASE, 16);
  t.ok((await unlockKey(locked, PASSPHRASE.normalize('NFD'))).equals(key));
  await t.rejects(unlockKey(locked, `${PASSPHRASE}!`), /passphrase is wrong/);
  const other = await lockKey(generateKey(), PASSPHRASE, 32);
  for (const field of ['publicKey', 'cost', 'salt', 'nonce', 'ciphertext']) {
    await t.rejects(unlockKey({ ...locked, [field]: other[field] }, PASSPHRASE), /damaged/, field);
  }
  await t.rejects(unlockKey({ ...locked, ciphertext: '' }, PASSPHRASE), /damaged/);

  const path = join(scratch(t), 'key');
  for (const text of [
    JSON.stringify({ ...locked, cost: 2 ** 30 }),
    key.export({ type: 'pkcs8', format: 'pem' }),
  ]) {
    writeFileSync(path, text);
    t.throws(() => readKeyFile(path), /is not a key that/);
  }
});

t.test('key create and key show', async (t) => {
  const env = { TOOLVOUCH_HOME: scratch(t), TOOLVOUCH_PASSPHRASE: PASSPHRASE };
  const run = (args, more = {}) => toolvouch(['key', ...args], { env: { ...env, ...more } });
  expectRun(t, await run(['create'], { TOOLVOUCH_PASSPHRASE: '' }), 2, /no terminal.*TOOLVOUCH_PASSPHRASE/);
  expectRun(t, await run(['create'], { TOOLVOUCH_PASSPHRASE: 'short' }), 2, /at least 12/);
  expectRun(t, await run(['create', '../outside']), 2, /key's name/);
  const created = expectRun(t, await run(['create']), 0, /policy add-approver NAME MFkw/);

  const [{ path, publicKey }] = JSON.parse((await run(['show', '--json'])).stdout);
  const before = readFileSync(path, 'utf8');
  t.match(created.stdout, publicKey);
  t.equal(statSync(path).mode & 0o777, 0o600);
  t.equal(readKeyFile(path).cost, 2 ** 17);
  t.equal(keyLine(publicPem(await unlockKey(readKeyFile(path), PASSPHRASE))), publicKey);
  expectRun(t, await run(['create']), 2, /never replaced/);
  t.equal(readFileSync(path, 'utf8'), before);
});

t.test('a public key is read as a line or as PEM, and a private key never', async (t) => {
  const key = generateKey();
  const pem = publicPem(key);
  for (const text of [keyLine(pem), pem, pem.replaceAll('\n', '\r\n')])
    t.equal(parsePublicKey(text, 'It'), pem);
  const secret = key.export({ type: 'pkcs8', format: 'pem' });
  const secretLine = secret.replace(/-----.*-----|\s/g, '');
  for (const text of [secret, secretLine, keyLine(pem).slice(0, -8), '', pem + publicPem(generateKey())]) {
    t.throws(() => parsePublicKey(text, 'It'), /must be a public key/);
  }
});

t.test('a duration has a unit that can be read only one way', async (t) => {
  const good = {
    '30s': 30,
    '5m': 300,
    '24H': 86_400,
    '90d': 7_776_000,
    '90 days': 7_776_000,
    '2w': 1_209_600,
    '1y': 31_536_000,
  };
  for (const [text, seconds] of Object.entries(good)) {
    t.equal(parseDuration(text, 'It'), seconds, text);
    t.equal(parseDuration(formatDuration(seconds), 'It'), seconds);
  }
  for (const text of ['90', '3M', '3mo', '1.5d', '1,5d', '-1d', '0s', '500ms', '1d12h', '11y', '']) {
    t.throws(() => parseDuration(text, 'It'), /whole number and a unit/, text);
  }
});
