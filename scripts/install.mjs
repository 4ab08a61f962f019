// Lets `npm start` and `npm test` work on a fresh clone, and after a pull that changed the lock file.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  execFileSync(process.execPath, [process.env.npm_execpath, 'ci', '--include=dev'], { stdio: 'inherit' });
  // Otherwise tap's first run still uses the slow loaders that .taprc switches off.
  execFileSync(process.execPath, [process.env.npm_execpath, 'exec', '--no', '--', 'tap', 'build'], {
    stdio: 'inherit',
  });
}
