// A registry that holds the log key tries to lose a revocation as a new log starts.
import t from 'tap';
import { Replay } from '../../src/audit/replay.js';
import { newOrigin } from '../../src/log/checkpoint.js';
import { trustFor } from '../../src/trust/trust-file.js';
import { Ledger } from '../support/ledger.js';

/** `after` is given the ledger once its first log is complete. */
function replayed(after) {
  const ledger = new Ledger();
  const replay = new Replay(trustFor('https://registry.example', ledger.policy));
  const takeAll = () => {
    for (const { entry, index, integratedTime, decision } of ledger.records)
      replay.take({ entry, index, integratedTime, kind: decision?.kind ?? 'policy' });
  };
  const digest = ledger.snapshot('Searches.');
  const signed = {
    approval: ledger.approve('notes', digest).entry,
    revocation: ledger.revoke('mail').entry,
    unloggedApproval: ledger.sign('approval', 'other', digest),
    unloggedRejection: ledger.sign('rejection', 'other', digest),
    unloggedRevocation: ledger.sign('revocation', 'notes', null),
  };
  takeAll();
  after(ledger, signed);
  takeAll();
  return replay.position;
}

const entering = (name) => () =>
  replayed((ledger, signed) => {
    ledger.startNewLog();
    ledger.append(signed[name]);
  });

t.test('a new log must carry each revocation as it was', async (t) => {
  t.equal(
    replayed((ledger) => ledger.startNewLog()),
    4,
  );
  const dropped = /without the revocation in entry 2/;
  t.throws(() => replayed((ledger) => ledger.startNewLog([])), dropped);
  for (const change of [{ server: 'other' }, { digest: `sha256:${'0'.repeat(64)}` }]) {
    const changed = (record) => ({ ...record, decision: { ...record.decision, ...change } });
    t.throws(
      () => replayed((ledger) => ledger.startNewLog(ledger.decisions('revocation').map(changed))),
      dropped,
    );
  }
});

t.test(
  'of the previous log, only an approval that it held and a revocation that it lost enter',
  async (t) => {
    t.equal(entering('approval')(), 5);
    t.equal(entering('unloggedRevocation')(), 5);
    t.throws(
      entering('unloggedApproval'),
      /bad entry is 1 of log 2\. The approval was signed under the previous/,
    );
    t.throws(entering('unloggedRejection'), /The rejection was signed under the previous log/);
    t.throws(entering('revocation'), /is carried into this one/);
  },
);

/** Replays three approvals, a revocation, and a new log without it. `cite` gives that log's citation. */
function afterLoss(cite) {
  const ledger = new Ledger();
  const replay = new Replay(trustFor('https://registry.example', ledger.policy));
  const take = ({ entry, index, integratedTime, decision }) =>
    replay.take({ entry, index, integratedTime, kind: decision?.kind ?? 'policy' });
  const [digest, other] = [ledger.snapshot('Searches.'), ledger.snapshot('Finds.')];
  const approvals = {
    revoked: ledger.approve('notes', digest).entry,
    ofOtherDigest: ledger.approve('notes', other).entry,
    ofOtherServer: ledger.approve('mail', digest).entry,
  };
  const before = ledger.checkpoint;
  ledger.revoke('notes', digest);
  const previous = { revocations: [], ...cite({ before, after: ledger.checkpoint }) };
  ledger.records.forEach(take);
  ledger.amend((policy) => Object.assign(policy.log, { origin: newOrigin('example'), previous }));
  take(ledger.records[0]);
  return { ledger, replay, take, digest, enter: (name) => take(ledger.append(approvals[name])) };
}

const LOSSES = {
  'a loss that the root keys did not know of': ({ before }) => ({ checkpoint: before }),
  'a stated loss': ({ before, after }) => ({ checkpoint: after, kept: before }),
  'a fork': ({ before, after }) => ({ checkpoint: after, kept: { ...after, root: before.root } }),
};

for (const [name, cite] of Object.entries(LOSSES)) {
  t.test(`a revocation that went in ${name} is noted, and still ends its approvals`, async (t) => {
    const { replay, enter } = afterLoss(cite);
    t.match(replay.lost, { length: 1, 0: { server: 'notes', index: 4 } });
    t.match(replay.notes.at(-1), /lost 1 revocation, of notes\./);
    t.match([enter('ofOtherDigest'), enter('ofOtherServer')], [{ index: 1 }, { index: 2 }]);
    t.throws(() => enter('revoked'), /3 of log 2\. It was revoked by entry 4 of the previous log/);
  });
}

t.test('a lost revocation ends no approval that is signed in a later log', async (t) => {
  const { ledger, replay, take, digest } = afterLoss(LOSSES['a stated loss']);
  const approval = ledger.approve('notes', digest);
  take(approval);
  ledger.startNewLog();
  ledger.append(approval.entry);
  ledger.records.forEach(take);
  t.equal(replay.position, 9);
  t.equal(replay.notes.filter((note) => note.includes('revocation')).length, 1);
});

t.test('a stated loss excuses no revocation that was kept', async (t) => {
  const cite = ({ after }) => ({ checkpoint: { ...after, size: 9 }, kept: after });
  t.throws(() => afterLoss(cite), /without the revocation in entry 4/);
});

t.test('a registry that kept nothing carries no approval', async (t) => {
  const { replay, enter } = afterLoss(({ after }) => ({ checkpoint: after, kept: null }));
  t.equal(replay.lost.length, 1);
  t.throws(() => enter('ofOtherServer'), /The approval was signed under the previous log/);
});
