#!/usr/bin/env node
// An editor starts a proxy for each server in each window. Commands that must start quickly are single, precompiled files.
import { createRequire } from 'node:module';

/** Each such file's hash by its command, set by the build. V8 itself compares only a source's length with its cache. */
declare const QUICK_COMMANDS: Record<string, string>;

// Importing a built-in module would load all of its lazy parts.
const require = createRequire(import.meta.url);

const [command, hash] = Object.entries(QUICK_COMMANDS).find(([name]) => name === process.argv[2]) ?? [];
if (command && hash) runQuickly(require.resolve(`./${command}.cjs`), hash);
else await import(new URL('cli.js', import.meta.url).href);

function runQuickly(filename: string, version: string): void {
  const fs = require('node:fs') as typeof import('node:fs');
  const { Script } = require('node:vm') as typeof import('node:vm');

  // It lies beside the code, so that only someone who could change the code can change it.
  const cache = `${filename}.${version}-${process.version}-${process.arch}.cache`;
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
