import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT_GRACE_MS } from './limits.js';

const POLL_MS = 20;
export const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/**
 * Ties a child that leads its own process group to this process, and returns the function that ends its tree:
 * first by closing its input, then by SIGTERM, then by SIGKILL.
 */
export function superviseTree(child: ChildProcess): () => Promise<void> {
  const { pid } = child;
  if (pid === undefined) return () => Promise.resolve();
  const watchdog = HAS_PROCESS_GROUPS ? startWatchdog(pid) : undefined;
  let ending: Promise<void> | undefined;
  return () =>
    (ending ??= (HAS_PROCESS_GROUPS ? endGroup(child, pid) : endOnWindows(child, pid)).then(
      () => void watchdog?.kill(),
    ));
}

/** SIGKILL gives this process no turn. A shell that waits on our pipe sees it close, and ends the group. */
function startWatchdog(group: number): ChildProcess {
  const script = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';
  const watchdog = spawn('/bin/sh', ['-c', script, 'toolvouch-watchdog', String(group)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: '/usr/bin:/bin' },
    detached: true,
  });
  // A container without a shell has no watchdog, and ends with its first process anyway.
  watchdog.on('error', () => undefined).unref();
  if (watchdog.stdin instanceof Socket) watchdog.stdin.unref();
  return watchdog;
}

async function endGroup(child: ChildProcess, pid: number): Promise<void> {
  // Descendants that left the group, as browsers do, can be traced only while their parents live.
  const targets = [-pid, ...(isRunning(child) ? await descendantsOf(pid) : [])];
  child.stdin?.end();
  await exited(child);
  if (signal(targets, 'SIGTERM')) {
    for (let waited = 0; waited < EXIT_GRACE_MS && signal(targets, 0); waited += POLL_MS) {
      await sleep(POLL_MS);
    }
    signal(targets, 'SIGKILL');
  }
}

async function endOnWindows(child: ChildProcess, pid: number): Promise<void> {
  // Windows traces a tree only from a living root, so there is no gentle first step.
  if (isRunning(child))
    await output(`${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\taskkill.exe`, [
      '/pid',
      String(pid),
      '/T',
      '/F',
    ]);
}

function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

async function exited(child: ChildProcess): Promise<void> {
  if (isRunning(child))
    await once(child, 'exit', { signal: AbortSignal.timeout(EXIT_GRACE_MS) }).catch(() => undefined);
}

/** Whether any of the targets still exists. */
function signal(targets: number[], name: NodeJS.Signals | 0): boolean {
  return (
    targets.filter((target) => {
      try {
        return process.kill(target, name);
      } catch {
        return false;
      }
    }).length > 0
  );
}

async function descendantsOf(root: number): Promise<number[]> {
  const rows = [...(await output('/bin/ps', ['-A', '-o', 'pid=', '-o', 'ppid='])).matchAll(/(\d+)\s+(\d+)/g)];
  const tree = new Set([root]);
  for (const parent of tree)
    for (const [, pid, ppid] of rows) if (Number(ppid) === parent) tree.add(Number(pid));
  return [...tree].slice(1);
}

function output(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) =>
    execFile(program, args, { env: {}, timeout: EXIT_GRACE_MS * 5 }, (_error, stdout) => resolve(stdout)),
  );
}
