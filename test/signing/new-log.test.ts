import t from 'tap';
import { fetchStatus } from '../../src/client/status/fresh.js';
import { startNewLog } from '../../src/signing/policy/new-log.js';
import { liar } from '../support/liar.js';
import { startRegistry } from '../support/registry.js';

t.test('the registry cannot move a revocation that the drafter has seen to another server', async (t) => {
  const registry = await startRegistry(t);
  await registry.revoke('notes');
  for (const [named, carried] of [
    ['notes', ['notes']],
    ['other', ['notes', 'other']],
  ] as const) {
    const url = await liar(t, registry, (path, body) =>
      path.endsWith('/handover') ? body.replace('"notes"', `"${named}"`) : body,
    );
    const home = registry.home(registry.token, url);
    await fetchStatus({ server: 'notes', home });
    const { log } = await startNewLog(home, registry.policy());
    t.same(
      log.previous.revocations.map(({ server }) => server),
      carried,
    );
  }
});
