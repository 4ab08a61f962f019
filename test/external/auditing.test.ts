import { execFile } from 'node:child_process';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { AxeBuilder } from '@axe-core/playwright';
import t from 'tap';
import { Monitor } from '../../src/audit/monitor/monitor.js';
import { digestOf } from '../../src/snapshot/snapshot.js';
import { eventfulHistory, plainHistory } from '../audit/history.js';
import { startChromium } from '../support/chromium.js';
import { scratch } from '../support/cli.js';
import { auditor, exported, linesOf, report, requestExport, send, unzipped } from '../support/evidence.js';
import { startPostgres } from '../support/postgres.js';
import { DAY, startRegistry } from '../support/registry.js';

await t.test(
  'cosign verifies every approval in an export, those of replaced keys and an old log too',
  async (t) => {
    const r = await startRegistry(t);
    await eventfulHistory(r);
    const files = await unzipped(await exported(r));
    const cwd = scratch(t);
    const snapshots = linesOf(files['snapshots.ndjson']).map((line) => JSON.parse(line).text);
    const words =
      '--bundle bundle.json --key approver.pub --trusted-root trusted_root.json --type urn:toolvouch:approval:v1 snapshot.json';
    const cosign = () =>
      promisify(execFile)('cosign', ['verify-blob-attestation', ...words.split(' ')], {
        cwd,
        env: { PATH: process.env.PATH, HOME: cwd },
      });
    writeFileSync(join(cwd, 'trusted_root.json'), files['trusted_root.json']);
    const approvals = linesOf(files['bundles.ndjson'])
      .map((line) => JSON.parse(line))
      .filter(({ kind }) => kind === 'approval');
    t.equal(approvals.length, 4);
    for (const { bundle, verifier, digest } of approvals) {
      writeFileSync(join(cwd, 'bundle.json'), JSON.stringify(bundle));
      writeFileSync(join(cwd, 'approver.pub'), verifier);
      writeFileSync(
        join(cwd, 'snapshot.json'),
        snapshots.find((text) => digestOf(Buffer.from(text)) === digest),
      );
      await t.resolves(cosign());
    }
    appendFileSync(join(cwd, 'snapshot.json'), ' ');
    await t.rejects(cosign(), { code: 1 });
  },
);

await t.test(
  'on PostgreSQL, replicas count a report once, and every format and the monitor work',
  async (t) => {
    const r = await startRegistry(t, await startPostgres(t));
    const other = await r.replica();
    await eventfulHistory(r);
    const repeated = report(r, [{ item: 'tool:\0\ud800', count: 5 }]);
    await Promise.all([r, other, r, other].map(({ api }) => send(api, repeated)));
    await Promise.all([r, other].map(({ registry }) => registry.usage.commit()));
    const audit = auditor(t, r);
    t.match(await audit(await exported(r)), { entries: { usage: 2 }, usage: { reports: 3, allowed: 7 } });
    t.match(await audit(await exported(r, { server: 'kept', at: 'now' })), { approved: { length: 1 } });
    for (const format of ['csv', 'ocsf', 'html']) t.match(String(await exported(r, { format })), 'departed');
    const whole = await requestExport(r, { format: 'ocsf' });
    await whole.text();
    t.equal((await exported(r, { format: 'ocsf', cursor: whole.headers.get('toolvouch-cursor') })).length, 0);
    const monitor = await Monitor.open(scratch(t), r.api, r.home().trust());
    t.match(await monitor.round().finally(monitor.close), { statuses: 3 });
    r.registry.usage.retentionMs = DAY;
    r.clock.offset += 2 * DAY;
    await r.registry.usage.expire();
    t.same(await r.registry.store.db.selectFrom('reports').selectAll().execute(), []);
    t.match((await audit(await exported(r))).usage.gaps, [{ cause: 'expired', reports: 3 }]);
  },
);

await t.test(
  "in a browser, the report loads nothing, fits a page, and shows others' markup as text",
  async (t) => {
    const r = await startRegistry(t);
    await plainHistory(r);
    const markup = `</style><img src=x><script>document.title='run'</script>\u202e${'w'.repeat(300)}`;
    await r.reject('notes', await r.file('notes', markup), { reason: markup, ticket: markup });
    const path = join(scratch(t), 'report.html');
    writeFileSync(path, await exported(r, { format: 'html' }));
    const context = await (await startChromium(t)).newContext({ viewport: { width: 680, height: 960 } });
    const page = await context.newPage();
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(`file://${path}`);
    t.equal(requests.length, 1);
    t.equal(await page.locator('script, img').count(), 0);
    t.match(await page.locator('article').last().innerText(), /(<\/style><img src=x>.*<U\+202E>[^]*){3}/);
    t.same(
      (await new AxeBuilder({ page }).analyze()).violations.map(({ id }) => id),
      [],
    );
    await page.emulateMedia({ media: 'print' });
    t.equal(await page.evaluate('document.documentElement.scrollWidth'), 680);
  },
);
