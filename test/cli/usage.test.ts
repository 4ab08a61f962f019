import t from 'tap';
import { toolvouch } from '../support/cli.js';

t.test('help lists the commands', async (t) => {
  const { code, stdout } = await toolvouch(['--help']);
  t.equal(code, 0);
  t.match(stdout, /approve +Sign an approval/);
});

t.test('a misspelt command is wrong usage, with a suggestion', async (t) => {
  const { code, stderr } = await toolvouch(['aprove']);
  t.equal(code, 2);
  t.match(stderr, /Did you mean approve/);
});
