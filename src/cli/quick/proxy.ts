import * as proxy from '../commands/proxy.js';
import { run } from '../program.js';

void run(
  [{ name: 'proxy', group: 'Enforce', summary: 'Run a server behind the guard' }],
  () => Promise.resolve(proxy),
  process.argv.slice(2),
);
