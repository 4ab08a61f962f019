// Bundling is for start-up time: a proxy starts once per server in every editor window.
import { build } from 'esbuild';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const manifest = JSON.parse(readFileSync('package.json', 'utf8'));

export async function bundle({ entryPoints, outdir, external }) {
  const { metafile } = await build({
    entryPoints,
    outdir,
    plugins: [leaveOutside(external)],
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    chunkNames: 'chunks/[name]-[hash]',
    minifyWhitespace: true,
    minifySyntax: true,
    metafile: true,
    banner: {
      js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
    },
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
