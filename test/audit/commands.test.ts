import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CLI, scratch, toolvouch, until } from '../support/cli.js';
import { restoredCopy, unzipped, withLines, zipped } from '../support/evidence.js';
import { startRegistry } from '../support/registry.js';
import { plainHistory } from './history.js';

const r = await startRegistry(t);
const behind = await restoredCopy(t, r);
const { one } = await plainHistory(r);
const home = r.home((await r.clientFor('auditor')).issued.token);
const cwd = scratch(t);
const run = (line, env = home.env) => toolvouch(line.split(' '), { cwd, env });
const offline = (line) => run(`audit ${line}`, { TOOLVOUCH_HOME: join(cwd, 'nowhere') });

await t.test('an auditor exports, and verifies on a machine that has only the trust file', async (t) => {
  t.match(await run('export --format evidence --out q1.zip'), { code: 0, stdout: /record of 10 entries/ });
  t.equal(statSync(join(cwd, 'q1.zip')).mode & 0o077, 0);
  t.match(await offline('q1.zip'), { code: 2, stderr: /cannot vouch for itself/ });
  writeFileSync(join(cwd, 'trust.json'), readFileSync(home.trustFile));
  t.match(await offline('q1.zip --trust trust.json'), {
    code: 0,
    stdout: new RegExp(`unanchored[^]*notes +${one} +first-approver, second-approver`),
  });

  const files = await unzipped(readFileSync(join(cwd, 'q1.zip')));
  writeFileSync(
    join(cwd, 'mailed.txt'),
    `\uFEFF\r\n${files['checkpoint.txt'].trim().replaceAll('\n', ' \r\n')}`,
  );
  const anchored = await offline('q1.zip --trust trust.json --since mailed.txt --json');
  t.match(JSON.parse(anchored.stdout), { sound: true, verdict: 'anchored', approved: [{ from: /^20.*Z$/ }] });
  t.match(await offline('q1.zip --trust trust.json --since trust.json'), {
    code: 2,
    stderr: /not a checkpoint/,
  });

  writeFileSync(
    join(cwd, 'cut.zip'),
    await zipped(withLines(files, 'entries.ndjson', (lines) => lines.splice(5, 1))),
  );
  t.match(await offline('cut.zip --trust trust.json --json'), {
    code: 1,
    stdout: /"sound": false/,
    stderr: /first bad entry is 5/,
  });
});

await t.test('export says what it understood, and a failure leaves no file', async (t) => {
  t.match(await run('export --format csv --out - --from 2020-Q2 --server notes'), {
    code: 0,
    stdout: /^\uFEFFtype,time_utc/,
    stderr: /the server notes, from 2020-04-01T00:00:00.000Z to the end/,
  });
  const { cursor } = JSON.parse((await run('export --format ocsf --out events.ndjson --json')).stdout);
  t.match(await run(`export --format ocsf --out events.ndjson --cursor ${cursor}`), { code: 0 });
  t.equal(readFileSync(join(cwd, 'events.ndjson'), 'utf8'), '');

  const before = readdirSync(cwd);
  t.match(await run('export --format csv --out a.csv --at 03/04/2020'), { code: 2, stderr: /ambiguous/ });
  t.match(await run('export --format csv --out absent/a.csv'), { code: 2, stderr: /Cannot write/ });
  t.match(await run('export --format ocsf --out a.json --cursor 5'), { code: 2, stderr: /not a cursor/ });
  const { db } = r.registry.store;
  const { bytes } = await db
    .selectFrom('snapshots')
    .select('bytes')
    .where('digest', '=', one)
    .executeTakeFirst();
  const store = (bytes) =>
    r.registry.store.write((db) =>
      db.updateTable('snapshots').set({ bytes }).where('digest', '=', one).execute(),
    );
  await store(Buffer.from('damaged'));
  for (const format of ['evidence', 'html'])
    t.not((await run(`export --format ${format} --out a.out`)).code, 0, format);
  await store(bytes);
  const commits = t.capture(r.registry.usage, 'commit', () => new Promise(() => {}));
  const interrupted = spawn(process.execPath, [CLI, 'export', '--format', 'csv', '--out', 'a.csv'], {
    cwd,
    env: home.env,
  });
  await until(() => commits.calls.length > 0, 'the export to begin');
  interrupted.kill('SIGINT');
  await once(interrupted, 'close');
  t.same(readdirSync(cwd), before);
});

await t.test('monitor exits 0 on a sound log, 1 with evidence, and 3 when it cannot check', async (t) => {
  t.match(await run('monitor --once --dir copy'), { code: 0, stdout: /sound at size 10.* 2 servers/ });
  const found = await run('monitor --dir copy --json', r.home(r.token, behind.url).env);
  t.match(found, { code: 1, stderr: /older than/ });
  t.ok(existsSync(join(cwd, JSON.parse(found.stdout).evidence)));
  await behind.api.submit(await r.sign('revocation', 'other', null));
  t.match(await run('monitor --dir copy', r.home(r.token, behind.url).env), {
    code: 1,
    stdout: /finding.json/,
  });
  t.match(await offline('copy/finding.json --trust trust.json'), {
    code: 1,
    stderr: /signed two histories, of 2 and of 10/,
  });
  t.match(await run('monitor --dir copy', r.home('tv_unknown').env), { code: 3 });
});
