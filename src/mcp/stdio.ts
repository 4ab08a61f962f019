import spawn from 'cross-spawn';
import { ConnectionError, type CommandTarget, type Connection, type ConnectionEvents } from './connection.js';
import { MessageDecoder } from './decoder.js';
import { stringifyJson } from './json-text.js';
import { LAST_OUTPUT_MS, MAX_UNREAD_BYTES } from './limits.js';
import { LineSplitter } from './lines.js';
import { HAS_PROCESS_GROUPS, superviseTree } from './process-tree.js';

/** The user's environment without toolvouch's own variables, which hold a token and a passphrase. */
export function serverEnvironment(added?: Record<string, string>): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries({ ...process.env, ...added }).filter(([name]) => !/^TOOLVOUCH_/i.test(name)),
  );
}

export function connectStdio(
  target: CommandTarget,
  events: ConnectionEvents,
  stderr: 'inherit' | 'ignore',
): Connection {
  const child = spawn(target.command, target.args ?? [], {
    cwd: target.cwd,
    env: serverEnvironment(target.env),
    stdio: ['pipe', 'pipe', stderr],
    detached: HAS_PROCESS_GROUPS,
    windowsHide: true,
  });
  const endTree = superviseTree(child);
  let open = true;
  const close = async (): Promise<void> => {
    open = false;
    await endTree();
    child.stdout?.destroy();
    child.stdin?.destroy();
  };
  const lose = (error: ConnectionError): void => {
    if (!open) return;
    void close();
    events.closed(error);
  };

  const decoder = new MessageDecoder();
  const lines = new LineSplitter((line) => {
    let message: unknown;
    try {
      message = decoder.decode(line);
    } catch (error) {
      // Banners and stray logs are common on stdout.
      if (error instanceof SyntaxError) return;
      throw error;
    }
    if (open) events.message(message);
  });
  child.stdout?.on('data', (chunk: Buffer) => {
    try {
      if (open) lines.push(chunk);
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      child.stdout?.destroy();
      lose(error);
    }
  });
  // A broken pipe means that the server is exiting, which is reported below.
  child.stdin?.on('error', () => undefined);
  child.on('error', ({ code }: NodeJS.ErrnoException) => {
    lose(
      new ConnectionError(
        'unreachable',
        `The server's command could not be started (${code ?? 'error'}). Check its spelling and PATH.`,
      ),
    );
  });
  child.on('exit', (code, signal) => {
    const report = (): void =>
      lose(new ConnectionError('unreachable', `The server exited (${signal ?? `code ${code ?? 0}`}).`));
    child.on('close', report);
    setTimeout(report, LAST_OUTPUT_MS).unref();
  });

  return {
    send(message) {
      if (!open || !child.stdin) return;
      if (child.stdin.writableLength < MAX_UNREAD_BYTES) child.stdin.write(`${stringifyJson(message)}\n`);
      else lose(new ConnectionError('unreachable', 'The server has stopped reading its input.'));
    },
    close,
  };
}
