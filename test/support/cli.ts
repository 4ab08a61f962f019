import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/toolvouch.js');

/** A folder that is removed when the test ends. */
export function scratch(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'toolvouch-')));
  t.teardown(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Runs the built command to its end. */
export function toolvouch(args, { env = {}, cwd = undefined, input = '' } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...cleanEnvironment(), ...env } });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  child.stdin.on('error', () => {}).end(input);
  return new Promise((resolve) => child.on('close', (code) => resolve({ code, stdout, stderr })));
}

/** This process's environment without the developer's own set-up, or the test runner's loaders. */
export function cleanEnvironment() {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(TOOLVOUCH_|_?TAP|NODE_OPTIONS$)/.test(name)),
  );
}

/** Waits for a condition that another process brings about. */
export async function until(condition, what = 'the condition') {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline;) {
    const value = await condition();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
