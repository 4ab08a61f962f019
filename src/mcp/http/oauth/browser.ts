import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { isatty } from 'node:tty';
import { serverEnvironment } from '../../stdio.js';

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32.exe', 'url.dll,FileProtocolHandler'],
};

/** A CI job, where a sign-in would only wait out its time. */
export function isUnattended(): boolean {
  const { CI = '', BROWSER = '' } = process.env;
  return !/^(?:false|0|)$/i.test(CI) && BROWSER.trim() === '' && ![0, 2].some(isatty);
}

/** No shell sees the URL, and the browser gets none of our streams: standard output may be the protocol. */
export function openBrowser(url: URL, server: URL): void {
  process.stderr.write(`toolvouch: to sign in to ${server.host}, open ${url.href}\n`);
  const [command = '', ...words] = opener();
  const args = words.includes('%s')
    ? words.map((word) => (word === '%s' ? url.href : word))
    : [...words, url.href];
  // Where there is no browser, the printed URL serves.
  spawn(command, args, { env: serverEnvironment(), stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}

function opener(): string[] {
  const chosen = process.env.BROWSER?.trim();
  if (!chosen) return OPENERS[process.platform] ?? ['xdg-open'];
  return existsSync(chosen) ? [chosen] : chosen.split(/\s+/);
}
