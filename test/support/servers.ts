// Servers that run as processes.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratch } from './cli.js';

const packaged = (name, ...args) => ({
  command: process.execPath,
  args: [join(ROOT, 'node_modules/@modelcontextprotocol', name, 'dist/index.js'), ...args],
});

export const EVERYTHING = packaged('server-everything', 'stdio');
export const filesystem = (folder) => packaged('server-filesystem', folder);
export const fromFile = (file) => ({
  command: process.execPath,
  args: [join(ROOT, 'test/support/servers/from-file.mjs'), file],
});
export const words = ({ command, args }) => ['--', command, ...args];

/** A server of `servers/from-file.mjs`, with the means to rewrite its file and to read its journal. */
export function fileServer(t, script) {
  const folder = scratch(t);
  const [file, journal] = [join(folder, 'script.json'), join(folder, 'journal')];
  const write = (next) => {
    writeFileSync(file, JSON.stringify({ journal, ...next }));
    writeFileSync(journal, '');
  };
  write(script);
  const lines = () => readFileSync(journal, 'utf8').split('\n').filter(Boolean);
  return {
    target: fromFile(file),
    write,
    lines,
    count: (method) => lines().filter((line) => line.includes(`"${method}"`)).length,
  };
}

/** Tools of about 1 KB, the median in real servers. */
export function generatedTools(count) {
  return Array.from({ length: count }, (_, index) => ({
    name: `action_${index}`,
    description: `Carries out action ${index} on a record. ${'It returns the record as it stands afterwards. '.repeat(6)}`,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(
        ['id', 'title', 'owner', 'state', 'note', 'parent'].map((field) => [
          field,
          { type: 'string', description: `The ${field} of the record that action ${index} changes.` },
        ]),
      ),
      required: ['id'],
    },
    annotations: { readOnlyHint: index % 2 === 0 },
  }));
}
