import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { auditEvidence } from '../../src/audit/evidence/audit.js';
import { MAX_LINE_BYTES } from '../../src/audit/limits.js';
import { scratch } from '../support/cli.js';
import { auditor, exported, unzipped, zipped } from '../support/evidence.js';
import { startRegistry } from '../support/registry.js';

const r = await startRegistry(t);
await r.approve('notes', await r.file('notes', 'Finds.'));
const audit = auditor(t, r);
const evidence = await exported(r);
const files = Object.entries(await unzipped(evidence));
const inside = (folder) => files.map(([name, text]) => [folder + name, text]);
const appleDouble = Buffer.from('0005160700020000', 'hex');
const finder = '\0\0\0\x01Bud1';

/** The zip library refuses to write some names, so they go in afterwards. `times` is 1 for the local header alone. */
async function renamed(list, from, to, times = 2) {
  const bytes = await zipped(list);
  for (let left = times; left > 0; left--) bytes.write(to, bytes.indexOf(from));
  return bytes;
}

await t.test('it passes when only unzipped and zipped again', async (t) => {
  const ways = {
    'in another order, stored': files.toReversed().map((file) => [...file, { compress: false }]),
    'in a folder': [['Audit Q1/'], ...inside('Audit Q1/')],
    'in two, with no entries for them': inside('Prüfung/2027/'),
    'from the current folder': [['./'], ...inside('./')],
    'as zip64': files.map((file) => [...file, { forceZip64Format: true }]),
  };
  for (const [way, list] of Object.entries(ways)) t.same((await audit(list)).notes, [], way);
  const mac = [['a/'], ...inside('a/'), ['a/.DS_Store', finder], ['__MACOSX/'], ['__MACOSX/a/']];
  for (const name of ['._a', 'a/._checkpoint.txt', 'a/._.DS_Store'])
    mac.push([`__MACOSX/${name}`, appleDouble]);
  t.match((await audit(mac)).notes, [/macOS adds by itself: a\/.DS_Store, __MACOSX\/._a/]);
});

await t.test('an added file fails, whatever it is disguised as', async (t) => {
  const added = [
    ['README.txt', 'Trust me.'],
    ['a/notes.txt', ''],
    ['a/Entries.ndjson', ''],
    ['b/entries.ndjson', ''],
    ['a/approved by the board/'],
    ['a/.DS_Store', 'Trust me.'],
    ['b/.DS_Store', finder],
    ['__MACOSX/report.html', appleDouble],
    ['__MACOSX/a/._report.html', appleDouble],
    ['__MACOSX/a/._checkpoint.txt', 'Trust me.'],
    ['a/._checkpoint.txt', Buffer.concat([appleDouble, Buffer.alloc(100_000)])],
  ];
  for (const file of added)
    await t.rejects(audit([...inside('a/'), file]), { message: /has been added/ }, file[0]);
  await t.rejects(audit([...files, files[0]]), { message: /twice/ });
  await t.rejects(audit([...files, ...inside('./')]), { message: /twice/ });
});

await t.test('a path that leaves the archive, a link and a second name are refused', async (t) => {
  for (const path of ['../', '..\\', '/a/', 'C:/']) {
    const bytes = await renamed([...files, ['XXXescape', 'x']], 'XXXescape', path);
    await t.rejects(audit(bytes), { name: 'Refusal', message: /(relative|absolute) path/ }, path);
  }
  await t.rejects(audit([...files.slice(1), [...files[0], { mode: 0o120777 }]]), { message: /is a link/ });
  await t.rejects(audit(await renamed(files, 'checkpoint.txt', '../', 1)), { message: /two names/ });
});

await t.test('a zip bomb ends at its first line', async (t) => {
  const bombs = [Buffer.alloc(MAX_LINE_BYTES + 1), Buffer.alloc(MAX_LINE_BYTES + 1, '\n')];
  for (const [name] of files) {
    for (const bomb of bombs) {
      await t.rejects(audit({ ...Object.fromEntries(files), [name]: bomb }), { name: 'Refusal' }, name);
    }
  }
  const many = Array.from({ length: 100 }, (_, n) => [`${n}`, '']);
  await t.rejects(audit([...files, ...many]), { message: /more than 64 files/ });
  const understated = await zipped({ ...Object.fromEntries(files), 'checkpoint.txt': bombs[0] });
  understated.writeUInt32LE(100, understated.lastIndexOf('checkpoint.txt') - 22);
  await t.rejects(audit(understated), { name: 'Refusal', message: /not of the size/ });
});

await t.test('a damaged zip is refused or is the same export, and never crashes the audit', async (t) => {
  const sound = await audit(evidence);
  const place = fc.oneof(
    fc.nat(evidence.length - 1),
    fc.nat(700).map((back) => evidence.length - 1 - back),
  );
  for (const [at, byte] of fc.sample(fc.tuple(place, fc.nat(255)), { seed: 6, numRuns: 300 })) {
    const bytes = Buffer.from(evidence).fill(byte, at, at + 1);
    const outcome = await audit(bytes).catch((error) => error.name);
    t.same(outcome, typeof outcome === 'string' ? 'Refusal' : sound, `byte ${at}`);
  }
  for (const length of [0, 10, evidence.length - 1]) {
    await t.rejects(audit(evidence.subarray(0, length)), { name: 'Refusal', message: /not a sound zip/ });
  }
});

await t.test('an unzipped folder is held to the same rules', async (t) => {
  const folder = scratch(t);
  const trust = r.home().trust();
  for (const [name, text] of files) writeFileSync(join(folder, name), text);
  t.match(await auditEvidence(folder, trust), { entries: { all: 2 } });
  mkdirSync(join(folder, 'more'));
  await t.rejects(auditEvidence(folder, trust), { message: /"more\/" has been added/ });
  symlinkSync(folder, join(folder, 'more', 'loop'));
  await t.rejects(auditEvidence(folder, trust), { message: /is a link/ });
  await t.rejects(auditEvidence(join(folder, 'absent.zip'), trust), { name: 'UsageError' });
});
