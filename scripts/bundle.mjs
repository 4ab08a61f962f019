// Bundling is for start-up time: a proxy starts once per server in every editor window.
import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

/** The entry point `toolvouch` is the command. It goes behind the launcher, beside a one-file copy of each `quick` command. */
export async function bundle({ entryPoints: { toolvouch: cli, ...libraries }, quick, outdir, external }) {
  const built = existsSync(outdir) ? readdirSync(outdir) : [];
  for (const name of built.filter((file) => file === 'chunks' || file.endsWith('.cache'))) {
    rmSync(join(outdir, name), { recursive: true });
  }
  const common = {
    plugins: [leaveOutside(external)],
    bundle: true,
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    minifySyntax: true,
  };
  const { metafile } = await build({
    ...common,
    entryPoints: { cli, ...libraries },
    outdir,
    splitting: true,
    format: 'esm',
    chunkNames: 'chunks/[name]-[hash]',
    metafile: true,
    banner: {
      js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
    },
  });
  const hashes = {};
  for (const name of quick) {
    const outfile = join(outdir, `${name}.cjs`);
    await build({
      ...common,
      entryPoints: [`src/cli/quick/${name}.ts`],
      outfile,
      format: 'cjs',
      supported: { 'dynamic-import': false },
      banner: { js: "'use strict';" },
    });
    hashes[name] = createHash('sha256').update(readFileSync(outfile)).digest('hex').slice(0, 16);
  }
  await build({
    ...common,
    entryPoints: { toolvouch: 'src/cli/launcher.ts' },
    outdir,
    format: 'esm',
    define: { QUICK_COMMANDS: JSON.stringify(hashes) },
  });
  writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), licences(Object.keys(metafile.inputs)));
  return metafile;
}

const PACKAGE = /^(?:@[^/]+\/)?[^/]+/;

// esbuild's own option would also leave out subpaths, and zod/mini belongs inside.
function leaveOutside(names) {
  return {
    name: 'leave-outside',
    setup(plugin) {
      plugin.onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
        names.includes(PACKAGE.exec(path)[0]) && path !== 'zod/mini' && !importer.includes('node_modules')
          ? { external: true }
          : undefined,
      );
    },
  };
}

function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return [...folders]
    .sort()
    .map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
      const texts = readdirSync(folder)
        .filter((file) => /^(licen[cs]e|notice)/i.test(file))
        .map((file) => readFileSync(join(folder, file), 'utf8'));
      return [`${name} ${version} (${license})`, ...texts].join('\n\n');
    })
    .join(`\n${'-'.repeat(72)}\n`);
}
