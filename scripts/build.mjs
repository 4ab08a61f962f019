import { chmodSync } from 'node:fs';
import { bundle, manifest } from './bundle.mjs';

// What every guard and command loads. The rest is installed as usual, and so takes updates as usual.
const LOADED_AT_START =
  /^(@sigstore\/(verify|bundle|core|protobuf-specs)|canonicalize|commander|cross-spawn|env-paths|eventsource-parser|lru-cache|proper-lockfile|proxy-from-env)$/;

await bundle({
  entryPoints: {
    toolvouch: 'src/cli/main.ts',
    client: 'src/client/index.ts',
    testing: 'src/client/testing.ts',
  },
  quick: ['proxy', 'list'],
  outdir: 'dist',
  external: Object.keys(manifest.dependencies).filter((name) => !LOADED_AT_START.test(name)),
});
chmodSync('dist/toolvouch.js', 0o755);
