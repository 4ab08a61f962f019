// Holds many guards, each with its own stream, and reports when each one learnt of a revocation.
import { guardedClient, serverDescribed } from '../../../test/support/guarded-call.js';
import { openStanding } from '../../../src/client/status/source.js';

const clock = () => performance.timeOrigin + performance.now();
const guards = [];
const learnt = [];

for (let count = Number(process.argv[2]); count > 0; count--) {
  const { server } = await serverDescribed('Adds.');
  const approvals = openStanding({ server: 'github' });
  const { call } = await guardedClient(server, { server: 'github', approvals });
  if ((await call()) !== 'allowed') throw new Error('A guard refused the approved server.');
  guards.push(call);
  learnt.push(
    new Promise((resolve) => approvals.onChange(() => approvals.current()?.revoked && resolve(clock()))),
  );
}
process.on('message', () => {});
process.send('ready');

const times = await Promise.all(learnt);
// The calls wait for the other workers, so that they delay nobody's revocation.
process.once('message', async () => {
  const outcomes = await Promise.all(guards.map((call) => call()));
  process.send(outcomes.filter((outcome) => outcome === 'revoked').length, () => process.exit());
});
process.send(times);
