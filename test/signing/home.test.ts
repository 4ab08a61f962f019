import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { writePrivateFile } from '../../src/client/private-file.js';
import { formatTrust, trustFor } from '../../src/trust/trust-file.js';
import { scratch } from '../support/cli.js';
import { Ledger } from '../support/ledger.js';

const { policy } = new Ledger();
const trustText = (url) => formatTrust(trustFor(url, policy));

function emptyHome(t, environment = {}) {
  const managed = scratch(t);
  return new Home({ TOOLVOUCH_HOME: scratch(t), ...environment }, managed);
}

t.test('a home that is not set up says what to run', async (t) => {
  const home = emptyHome(t);
  t.throws(() => home.trust(), /not set up.*toolvouch join.*toolvouch init/);
  t.throws(() => home.token(), /no token/);
  t.equal(home.findToken(), undefined);
  t.same(readdirSync(home.folder), []);
});

t.test("the managed trust file overrides the user's, even when it is broken", async (t) => {
  const home = emptyHome(t);
  writeFileSync(home.trustFile, trustText('https://own.example'));
  t.equal(home.trust().registry, 'https://own.example');
  writeFileSync(home.managedTrustFile, trustText('https://managed.example'));
  t.equal(home.trust().registry, 'https://managed.example');
  writeFileSync(home.managedTrustFile, '');
  t.throws(() => home.trust(), /not a trust file/);

  const unreadable = emptyHome(t);
  writeFileSync(unreadable.trustFile, trustText('https://own.example'));
  mkdirSync(unreadable.managedTrustFile);
  t.throws(() => unreadable.trust(), /Cannot read/);
});

t.test('files read as people save them, or the cause is named', async (t) => {
  const home = emptyHome(t);
  writeFileSync(home.trustFile, `\uFEFF${trustText('https://own.example').replaceAll('\n', '\r\n')}`);
  writeFileSync(home.tokenFile, '\uFEFF tv_secret \r\n');
  t.same(home.trust(), trustFor('https://own.example', policy));
  t.equal(home.token(), 'tv_secret');

  writeFileSync(home.tokenFile, Buffer.from('\uFEFFtv_secret', 'utf16le'));
  t.throws(() => home.token(), /not UTF-8/);
  writeFileSync(home.tokenFile, 'tv_secret\ntv_other');
  t.throws(() => home.token(), { message: /^(?!.*tv_secret).*one token/ });
  writeFileSync(home.tokenFile, 'x'.repeat(20_000));
  t.throws(() => home.token(), /larger than/);
});

t.test('TOOLVOUCH_TOKEN beats the file, unless it is empty', async (t) => {
  for (const [given, expected] of [
    ['from-variable', 'from-variable'],
    ['', 'from-file'],
  ]) {
    const home = emptyHome(t, { TOOLVOUCH_TOKEN: given });
    writeFileSync(home.tokenFile, 'from-file');
    t.equal(home.token(), expected);
  }
});

t.test('private files are for their owner alone, whatever they replace', async (t) => {
  const path = join(scratch(t), 'new', 'secret');
  writePrivateFile(path, 'first');
  t.equal(statSync(join(path, '..')).mode & 0o777, 0o700);
  writeFileSync(`${path}-open`, 'open', { mode: 0o644 });
  writePrivateFile(`${path}-open`, 'second');
  t.equal(statSync(`${path}-open`).mode & 0o777, 0o600);
  t.same(readdirSync(join(path, '..')), ['secret', 'secret-open']);
});
