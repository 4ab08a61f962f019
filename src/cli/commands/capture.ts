import type { Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { Home } from '../../client/home.js';
import { capture } from '../../mcp/capture/capture.js';
import { UsageError } from '../../trust/errors.js';
import { checkServerName } from '../../trust/names.js';
import { printCaptured, summaryOf } from '../captured.js';
import { addCapturingOptions, captureOptionsOf, type CapturingOptions } from '../capturing.js';
import type { BulkOptions, Capturer } from '../hosts/bulk-capture.js';
import { addNameOption } from '../hosts/name-option.js';
import { printJson } from '../output.js';
import { repeated } from '../repeated.js';
import { addTarget, targetOf, type TargetOptions } from '../target.js';

interface Options extends TargetOptions, CapturingOptions, BulkOptions {
  config?: string[] | true;
}

const USAGE =
  'SERVER [options] (--url URL | -- COMMAND [ARG…])\n       toolvouch capture --config [FILE…] [options]';

export default function define(command: Command): void {
  addCapturingOptions(addTarget(command, USAGE, '[server]'))
    .option(
      '--sample <prompt:argument=value>',
      'a value on which a prompt branches, or one that it requires (repeatable)',
      repeated,
    )
    .option(
      '--any-path <path>',
      'let each user put a path of their own in place of this argument: for a data folder, never the program (repeatable)',
      repeated,
    )
    .option('--json', 'print JSON')
    .optionsGroup('Servers in config files:')
    .option(
      '--config [file...]',
      'capture every server in these files or folders (default: those that `scan` finds)',
    )
    .option('--only <entry>', 'capture only this entry (repeatable)', repeated)
    .option('--yes', 'do not ask before running them');
  addNameOption(command).action(async (server: string | undefined, words: string[], options: Options) => {
    const home = new Home();
    const { config } = options;
    if (config !== undefined) {
      if (server ?? options.url ?? options.urlEnv)
        throw new UsageError('--config takes the servers from the files. Choose some of them with --only.');
      if (options.sample && options.only?.length !== 1)
        throw new UsageError("--sample is for one server's prompts. Name that server with --only.");
      const { captureConfigs } = await import('../hosts/bulk-capture.js');
      return captureConfigs(config === true ? [] : config, options, home, capturerFor(home, options));
    }
    if (server === undefined)
      throw new UsageError('Name a server, or take them from config files with --config.');
    if (options.only ?? options.name) throw new UsageError('--only and --name go with --config.');
    checkServerName(server);
    const target = targetOf(words, options, home);
    const summary = await capturerFor(home, options)(server, {
      target,
      secrets: [],
      paths: options.anyPath ?? [],
    });
    if (options.json) printJson(summary);
    else printCaptured(summary);
  });
}

/** Fails before anything is started, if this machine could not file the request. */
function capturerFor(home: Home, options: Options): Capturer {
  const registry = registryOf(home);
  const common = captureOptionsOf(options);
  return async (server, { target, secrets, paths }) => {
    const captured = await capture(target, {
      ...common,
      paths,
      secrets: [...(common.secrets ?? []), ...secrets],
    });
    const { state } = await registry.fileRequest(server, captured.bytes, 'capture');
    return summaryOf(server, captured, state, registry.requestUrl(server, captured.digest));
  };
}
