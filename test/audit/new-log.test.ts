// A registry that holds the log key tries to lose a revocation as a new log starts.
import t from 'tap';
import { Replay } from '../../src/audit/replay.js';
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
