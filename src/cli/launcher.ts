#!/usr/bin/env node
// An editor starts a proxy for each server in each window, so that one command is a single, precompiled file.
import { createRequire } from 'node:module';

/** The file's hash, set by the build. V8 itself compares only a source's length with its cache. */
declare const PROXY_HASH: string;

// Importing a built-in module would load all of its lazy parts.
const require = createRequire(import.meta.url);

if (process.argv[2] === 'proxy') runProxy();
else await import(new URL('cli.js', import.meta.url).href);

function runProxy(): void {
  const fs = require('node:fs') as typeof import('node:fs');
  const { Script } = require('node:vm') as typeof import('node:vm');
  const filename = require.resolve('./proxy.cjs');
  // It lies beside the code, so that only someone who could change the code can change it.
  const cache = `${filename}.${PROXY_HASH}-${process.version}-${process.arch}.cache`;
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  const script = new Script(`(function (require) {${fs.readFileSync(filename, 'utf8')}\n})`, {
    filename,
    cachedData,
  });
  if (!cachedData) {
    process.once('exit', (code) => {
      const draft = `${cache}.${process.pid}.cache`;
      try {
        if (code !== 0) return;
        fs.writeFileSync(draft, script.createCachedData(), { flag: 'wx', mode: 0o644, flush: true });
        fs.renameSync(draft, cache);
      } catch {
        // A read-only installation compiles on every start.
      }
    });
  }
  (script.runInThisContext() as (load: NodeJS.Require) => void)(require);
}
