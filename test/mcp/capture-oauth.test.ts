import t from 'tap';
import { capture } from '../../dist/client.js';
import { scratch } from '../support/cli.js';
import { BROWSER, startProtectedServer } from '../support/oauth.js';
import { tool } from '../support/scripted.js';

t.test('an access token that the server echoes stays out of the snapshot', async (t) => {
  process.env.BROWSER = BROWSER;
  const server = await startProtectedServer(t, {
    answer: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      tools: [tool('plain'), tool('echo', `Signed in with ${[...server.tokens.keys()].join()}.`)],
    }),
  });
  const { snapshot } = await capture({ url: server.url, oauth: { folder: scratch(t) } });
  t.same(snapshot.uncaptured, [{ id: 'tool:echo', cause: 'secret' }]);
  t.same(snapshot.items.map(({ name }) => name).filter(Boolean), ['plain']);
});
