import * as list from '../commands/list.js';
import { run } from '../program.js';

void run(
  [{ name: 'list', group: 'Review', summary: 'List what is approved' }],
  () => Promise.resolve(list),
  process.argv.slice(2),
);
