// `npm run bench` runs every suite, and `npm run bench -- NAME…` only those. Each gets a process of its own.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';

const folder = new URL('suites/', import.meta.url);
const all = readdirSync(folder).map((file) => file.replace(/\.ts$/, ''));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = wanted.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`There is no suite ${unknown.join(', ')}. Choose from: ${all.join(', ')}.`);
  process.exit(2);
}

// Extra certificates add the same large delay to every start of Node, which would flatter each ratio.
delete process.env.NODE_EXTRA_CA_CERTS;
console.log(`Node ${process.version}, ${cpus().length} cores (${cpus()[0]?.model})`);
for (const name of wanted) {
  console.log(`\n## ${name}\n`);
  const script = `await (await import(${JSON.stringify(new URL(`${name}.ts`, folder))})).default(); process.exit();`;
  const { status } = spawnSync(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}
