import fc from 'fast-check';
import t from 'tap';
import { LogCopy } from '../../src/audit/copy.js';
import { readSince } from '../../src/audit/evidence/since.js';
import { MAX_TIME_NOTES } from '../../src/audit/limits.js';
import { Replay } from '../../src/audit/replay.js';
import { publicPem } from '../../src/trust/keys.js';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newOrigin, parseCheckpoint } from '../../src/log/checkpoint.js';
import { recordPolicy } from '../../src/registry/log/policies.js';
import { setHold } from '../../src/registry/store/hold.js';
import { readPolicy } from '../../src/trust/policy.js';
import { decisionDraft } from '../../src/registry/log/rows.js';
import { append } from '../../src/registry/log/tree.js';
import { openSubmission } from '../../src/trust/verify-bundle.js';
import { trustFor } from '../../src/trust/trust-file.js';
import { scratch } from '../support/cli.js';
import {
  auditor,
  exported,
  linesOf,
  resigned,
  restoredCopy,
  startNewLog,
  unzipped,
  withLines,
} from '../support/evidence.js';
import { DAY, FIRST, newKey, SECOND, startRegistry } from '../support/registry.js';
import { eventfulHistory, plainHistory } from './history.js';

const r = await startRegistry(t);
const { one, other } = await plainHistory(r);
const audit = auditor(t, r);
const files = await unzipped(await exported(r));
const ENTRIES = 'entries.ndjson';
const badEntry = (index) => ({
  name: 'Refusal',
  message: new RegExp(`^The first bad entry is ${index}\\. `),
});

await t.test('a sound export passes, and says what stands', async (t) => {
  t.match(await audit(files), {
    entries: { all: 10, policy: 2, approval: 4, rejection: 1, revocation: 1, usage: 2 },
    anchor: null,
    usage: { reports: 3, allowed: 7, refused: 1 },
  });
  const { approved, notes, usage } = await audit(files);
  t.same(
    approved.map(({ server, digest, approvers, needed }) => [server, digest, approvers, needed]),
    [['notes', one, [FIRST, SECOND], 2]],
  );
  t.same([notes, usage.gaps], [[], []]);
});

await t.test('it names the entry that was removed, repeated, moved or edited', async (t) => {
  const edited = (change) => (lines, at) => {
    const recorded = JSON.parse(lines[at]);
    change(recorded);
    lines[at] = JSON.stringify(recorded);
  };
  const changes = {
    removed: (lines, at) => lines.splice(at, 1),
    'put twice': (lines, at) => lines.splice(at, 0, lines[(at + 9) % 10]),
    moved: (lines, at) => lines.splice(at, 0, ...lines.splice((at + 1) % 10 || 1, 1)).length,
    spaced: (lines, at) => (lines[at] += ' '),
    retimed: edited((recorded) => (recorded.integratedTime += 1)),
    relabelled: edited(
      (recorded) => (recorded.kind = recorded.kind === 'approval' ? 'rejection' : 'approval'),
    ),
    reworded: edited(({ entry: { envelope } }) => {
      envelope.payload = btoa(atob(envelope.payload).replace(/("signedAt":")2/, '$11'));
    }),
  };
  for (const [name, change] of Object.entries(changes)) {
    for (let at = 0; at < (name === 'moved' ? 9 : 10); at++) {
      const changed = withLines(files, ENTRIES, (lines) => change(lines, at));
      await t.rejects(audit(changed), badEntry(at), `${name} ${at}`);
      await t.rejects(audit(resigned(changed, r.keys.log)), badEntry(at), `${name} ${at}, and signed again`);
    }
  }
  await t.rejects(audit(withLines(files, ENTRIES, (lines) => lines.push(lines[9]))), badEntry(10));
  const renumbered = withLines(files, ENTRIES, (lines) => {
    lines.splice(2, 1);
    lines.forEach((line, index) => (lines[index] = JSON.stringify({ ...JSON.parse(line), index })));
  });
  await t.rejects(audit(renumbered), badEntry(2));
});

await t.test('no file can lose, gain or reorder a line, even with the log key', async (t) => {
  for (const name of Object.keys(files)) {
    const changes = [
      (lines) => lines.shift(),
      (lines) => lines.push(lines.at(-1)),
      (lines) => lines.push(''),
    ];
    if (linesOf(files[name]).length > 1) changes.push((lines) => lines.reverse());
    for (const change of changes) {
      const changed = withLines(files, name, change);
      await t.rejects(audit(changed), { name: 'Refusal' }, name);
      if (name !== 'manifest.json')
        await t.rejects(audit(resigned(changed, r.keys.log)), { name: 'Refusal' }, name);
    }
    await t.rejects(audit({ ...files, [name]: `${files[name]}x` }), { name: 'Refusal' }, name);
    const rest = Object.entries(files).filter(([other]) => other !== name);
    await t.rejects(audit(rest), { message: `${name} is missing.` });
  }
  t.ok(await audit(resigned(files, r.keys.log)), 'signing again is not itself what fails');
  await t.rejects(audit(resigned(files, r.keys[FIRST])), { message: /manifest.json does not verify/ });
});

await t.test('no character of any file can change', async (t) => {
  const edits = fc.tuple(
    fc.constantFrom(...Object.keys(files)),
    fc.nat(),
    fc.constantFrom(...'Aa0/"\\\n {=é', ''),
  );
  for (const [name, place, character] of fc.sample(edits, { seed: 6, numRuns: 250 })) {
    const at = place % files[name].length;
    const text = files[name].slice(0, at) + character + files[name].slice(at + 1);
    if (text === files[name]) continue;
    const changed = { ...files, [name]: text };
    await t.rejects(
      audit(name === 'manifest.json' ? changed : resigned(changed, r.keys.log)),
      { name: 'Refusal' },
      `${name} ${at}`,
    );
  }
});

await t.test("trust comes from outside: another organisation's sound export fails", async (t) => {
  const stranger = await startRegistry(t);
  const theirs = await exported(stranger);
  await t.rejects(audit(theirs), { message: /signed by 0 of the trusted root keys/ });
  const trust = { ...r.home().trust(), minPolicyVersion: 5 };
  await t.rejects(audit(theirs, { trust }), { message: /signed by 0 of the trusted root keys/ });
  t.match((await audit(files, { trust })).notes, [/ends under policy 2/]);
});

await t.test('a filter keeps every entry and seal, and hides nothing that it covers', async (t) => {
  const mail = await unzipped(await exported(r, { server: 'mail' }));
  t.equal(mail[ENTRIES], files[ENTRIES]);
  t.same(
    linesOf(mail['snapshots.ndjson']).map((line) => JSON.parse(line).digest),
    [other],
  );
  t.same(
    linesOf(mail['reports.ndjson']).map((line) => 'agentClaim' in JSON.parse(line)),
    [false, true, false],
  );
  t.match(await audit(mail), { entries: { all: 10 }, usage: { reports: 1, allowed: 0, refused: 1 } });
  const hidden = withLines(mail, 'reports.ndjson', (lines) => {
    lines[1] = JSON.stringify({ ...JSON.parse(lines[1]), agentClaim: undefined });
  });
  await t.rejects(audit(resigned(hidden, r.keys.log)), {
    message: /not those that the export's filter selects/,
  });
  await t.rejects(audit(resigned(mail, r.keys.log, { scope: {} })), badEntry(1));
  t.match(await audit(await exported(r, { to: '2001' })), { entries: { all: 10 }, usage: { reports: 0 } });
});

await t.test('a log that is rebuilt with the real key passes only unanchored', async (t) => {
  const r = await startRegistry(t);
  const audit = auditor(t, r);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  const common = await r.api.checkpoint();
  const rebuilt = await restoredCopy(t, r);
  const filler = await r.sign('revocation', 'other', null);
  await r.revoke('notes');
  const since = await r.api.checkpoint();
  t.match(await audit(await exported(r), { since }), { anchor: { size: 3 } });
  await t.rejects(audit(await exported(rebuilt), { since }), {
    code: 'forked',
    message: /ends after 2 entries/,
  });
  await rebuilt.api.submit(filler);
  const forged = await exported(rebuilt);
  t.match(await audit(forged), { anchor: null, approved: [{ server: 'notes' }] });
  t.match(await audit(forged, { since: common }), { anchor: { size: 2 } });
  await t.rejects(audit(forged, { since }), { code: 'forked', message: /rewritten/ });
  await t.rejects(audit(forged, { since: files['checkpoint.txt'] }), {
    message: /not signed by any log key/,
  });

  const earlier = join(scratch(t), 'earlier.zip');
  writeFileSync(earlier, await exported(r));
  const against = async () => {
    const since = await readSince(earlier);
    return audit(await exported(r), { since }).finally(() => since.close());
  };
  await r.revoke('more');
  t.match(await against(), { anchor: { size: 3 } });
  const later = (eb) => ({ integrated_time: eb('integrated_time', '+', 60) });
  await r.registry.store.write((db) =>
    db.updateTable('entries').set(later).where('position', '=', 2).execute(),
  );
  await t.rejects(against(), badEntry(2), 'an earlier export also fixes the times');
  const muchLater = (eb) => ({ integrated_time: eb('integrated_time', '+', 3600) });
  await r.registry.store.write((db) =>
    db.updateTable('entries').set(muchLater).where('position', '=', 2).execute(),
  );
  t.match((await audit(await exported(r), { since })).notes, [
    /Entry 2 .* was signed at/,
    /Entry 3 is dated before/,
  ]);
});

await t.test('a time that was moved away from its signature is noted, though no order breaks', async (t) => {
  const r = await startRegistry(t);
  const audit = auditor(t, r);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  r.clock.offset = 10 * DAY;
  await r.revoke('notes');
  const since = await r.api.checkpoint();
  const move = (days) =>
    r.registry.store.write((db) =>
      db
        .updateTable('entries')
        .set((eb) => ({ integrated_time: eb('integrated_time', '+', (days * DAY) / 1000) }))
        .where('position', '>=', 2)
        .execute(),
    );
  for (const days of [-9, 18]) {
    await move(days);
    t.match((await audit(await exported(r), { since })).notes, [/^Entry 2 is dated .* was signed at/]);
  }
  const signedAt = new Date(0).toISOString();
  for (let count = 0; count < 2 * MAX_TIME_NOTES; count++)
    await r.revoke(`other-${count}`, null, { signedAt });
  t.equal((await audit(await exported(r))).notes.length, MAX_TIME_NOTES + 1);
});

await t.test("an old log's approval that enters the new log late counts only from then", async (t) => {
  const r = await startRegistry(t);
  const bundle = await r.sign('approval', 'notes', await r.file('notes', 'Finds.'));
  const signedAt = new Date();
  await r.api.submit(bundle);
  // A restored registry carries no approval.
  await r.registry.store.write((db) => setHold(db, 'restored'));
  await startNewLog(r);
  r.clock.offset = 10 * DAY;
  await r.revoke('other');
  const draft = decisionDraft(openSubmission(bundle, r.policy(), signedAt), r.policy(), signedAt);
  await r.registry.store.write((db) => append(db, { log: 2, size: 2 }, draft));
  const audit = auditor(t, r);
  t.same((await audit(await exported(r, { at: '5 days ago' }))).approved, []);
  t.match((await audit(await exported(r))).approved, [{ server: 'notes' }]);
});

await t.test('what the policy of the day did not allow fails, though the registry logged it', async (t) => {
  const cases = {
    'not an approver': { by: SECOND },
    'lasts longer': { expiresAt: new Date(Date.now() + 200 * DAY).toISOString() },
    'had not seen': { revocations: [] },
  };
  for (const [fault, fields] of Object.entries(cases)) {
    const r = await startRegistry(t);
    const digest = await r.file('notes', 'Finds.');
    await r.publish((policy) => (policy.rules[0].approvers = [FIRST]));
    await r.revoke('notes');
    const draft = decisionDraft(
      openSubmission(await r.sign('approval', 'notes', digest, fields), r.policy(), new Date()),
      r.policy(),
      new Date(),
    );
    await r.registry.store.write(async (db) => append(db, await r.registry.heads.within(db), draft));
    await t.rejects(auditor(t, r)(await exported(r)), { message: new RegExp(`entry is 3\\. .*${fault}`) });
  }
});

await t.test('it passes across new keys, a departed approver and a new log', async (t) => {
  const r = await startRegistry(t);
  const audit = auditor(t, r);
  const first = await r.api.checkpoint();
  const { kept, policy, beforeNewLog, oldSize } = await eventfulHistory(r);
  const evidence = await exported(r);
  for (const since of [undefined, first, beforeNewLog, await r.api.checkpoint()]) {
    const { approved, notes, entries } = await audit(evidence, { since });
    t.same([approved.map(({ digest }) => digest), notes, entries.all], [[kept], [], oldSize + 4]);
  }
  t.match((await audit(evidence, { trust: trustFor(r.url, policy) })).notes, [/did not sign policy 1/]);
  const cut = withLines(await unzipped(evidence), ENTRIES, (lines) => lines.splice(oldSize - 1, 1));
  await t.rejects(audit(cut), { message: /entries before it are not those that it cites/ });

  const path = join(scratch(t), 'evidence.zip');
  writeFileSync(path, evidence);
  const copy = await LogCopy.open(path);
  t.teardown(() => copy.close());
  const read = [];
  for await (const { position, index, kind, entry } of copy.feed(new Replay(undefined)))
    read.push([position, index, kind, entry]);
  const rows = await r.registry.store.db.selectFrom('entries').selectAll().orderBy('position').execute();
  t.same(
    read,
    rows.map((row) => [row.position, row.position - row.log, row.kind, JSON.parse(row.entry)]),
    'it holds the whole record',
  );
});

await t.test('entries that a backup lost pass only when the root keys say so', async (t) => {
  const r = await startRegistry(t);
  await r.approve('notes', await r.file('notes', 'Finds.'));
  const kept = parseCheckpoint(await r.api.checkpoint());
  const restored = [await restoredCopy(t, r), await restoredCopy(t, r)];
  await r.approve('mail', await r.file('mail', 'Sends.'));
  const lost = await r.api.checkpoint();
  const policyWith = (more) => {
    const previous = { checkpoint: parseCheckpoint(lost), revocations: [], ...more };
    return r.signPolicy((policy) => Object.assign(policy.log, { origin: newOrigin('example'), previous }));
  };
  // An honest registry refuses this one, so it goes straight into the database.
  const envelope = policyWith({});
  await restored[0].registry.store.write(async (db) => {
    await setHold(db, null);
    await recordPolicy(db, { log: 2, size: 0 }, { policy: readPolicy(envelope), envelope }, new Date());
  });
  const audit = auditor(t, r);
  await t.rejects(audit(await exported(restored[0])), badEntry(2));
  await restored[1].api.publishPolicy(policyWith({ kept }));
  const stated = await exported(restored[1]);
  t.match((await audit(stated)).notes, [/history of 3 entries which the registry lost. It kept 2/]);
  await t.rejects(audit(stated, { since: lost }), { code: 'forked' });
});

await t.test(
  'a record may begin late, or skip policies, only where the root keys state the loss',
  async (t) => {
    const trust = r.home().trust();
    const lost = parseCheckpoint(files['checkpoint.txt']);
    const before = linesOf(files[ENTRIES])
      .slice(0, 4)
      .map((line) => JSON.parse(line));
    const replayed = (earlier, kept, key = r.keys.root) => {
      const replay = new Replay(trust);
      for (const recorded of earlier) replay.take(recorded);
      const previous = { checkpoint: lost, kept: kept?.(replay), revocations: [] };
      const envelope = r.signPolicy((policy) => {
        Object.assign(policy.log, { origin: newOrigin('example'), previous });
        policy.roots.keys = [publicPem(key)];
      }, key);
      replay.take({
        index: 0,
        kind: 'policy',
        integratedTime: Math.floor(Date.now() / 1000),
        entry: { envelope },
      });
      return [...replay.notes, ...replay.chain.checkPinned()];
    };
    const nothing = () => null;
    const all = ({ log }) => ({ origin: log.origin, size: log.size, root: log.rootAt(log.size) });
    t.match(replayed([], nothing), [/lost its earlier log, of 10/, /policies from 1 to 2/]);
    t.match(replayed(before, all), [/It kept 4/, /policies from 2 to 2/]);
    t.throws(() => replayed([], undefined), badEntry(0));
    t.throws(() => replayed(before, undefined), badEntry(4));
    t.throws(() => replayed([], nothing, newKey()), badEntry(0));
    t.throws(() => replayed(before, all, newKey()), badEntry(4));
  },
);
