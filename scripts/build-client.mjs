// Builds the toolvouch-client package in dist/client-package. It takes its types from `npm run build`.
import { transformSync } from 'esbuild';
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bundle, manifest } from './bundle.mjs';

const PACKAGE = 'dist/client-package';
const NOT_FOR_AGENTS =
  /^src\/(?:registry|console|audit)\/|node_modules\/(?:better-sqlite3|pg|fastify|@sigstore\/sign)\//;

rmSync(PACKAGE, { recursive: true, force: true });
const { inputs } = await bundle({
  entryPoints: {
    toolvouch: 'src/cli/client-main.ts',
    client: 'src/client/index.ts',
    testing: 'src/client/testing.ts',
  },
  quick: ['proxy'],
  outdir: join(PACKAGE, 'dist'),
  external: [],
});
const intruder = Object.keys(inputs).find((path) => NOT_FOR_AGENTS.test(path));
if (intruder)
  throw new Error(`The client package would hold ${intruder}. Move what the client needs out of it.`);
// Short names leave room under 3 MB for the code cache that the proxy writes beside itself.
for (const name of [
  'proxy.cjs',
  ...readdirSync(join(PACKAGE, 'dist/chunks')).map((chunk) => `chunks/${chunk}`),
]) {
  const path = join(PACKAGE, 'dist', name);
  const options = { minify: true, format: name.endsWith('.cjs') ? 'cjs' : 'esm', target: 'node20' };
  writeFileSync(path, transformSync(readFileSync(path, 'utf8'), options).code);
}
chmodSync(join(PACKAGE, manifest.bin.toolvouch), 0o755);

const declarations = new Set(
  Object.values(manifest.exports).flatMap(({ types }) => (types ? join(types) : [])),
);
for (const path of declarations) {
  cpSync(path, join(PACKAGE, path));
  for (const [, name] of readFileSync(path, 'utf8').matchAll(/(?:from |import\()['"]([^'"]+)['"]/g)) {
    if (name.startsWith('.')) declarations.add(join(dirname(path), name.replace(/\.js$/, '.d.ts')));
    else if (!name.startsWith('node:'))
      throw new Error(`${path} needs the types of ${name}, which the client package lacks.`);
  }
}

const { version, license, type, engines, bin, exports } = manifest;
const description = 'The toolvouch guard for MCP clients, as a library and as a proxy';
const own = { name: 'toolvouch-client', version, description, license, type, engines, bin };
writeFileSync(
  join(PACKAGE, 'package.json'),
  `${JSON.stringify({ ...own, exports: { '.': exports['./client'], ...exports } }, null, 2)}\n`,
);
cpSync('LICENSE', join(PACKAGE, 'LICENSE'));
cpSync('docs/client-package.md', join(PACKAGE, 'README.md'));
