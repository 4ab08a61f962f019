import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { EXIT, fail } from './exit.js';

export interface CommandModule {
  /** Adds the command's arguments, options and action. */
  default: (command: Command) => void;
}

export interface CommandEntry {
  name: string;
  group: string;
  summary: string;
}

/** Loads only the command that `words` names, so that start-up does not grow with the product. */
export async function run(
  entries: readonly CommandEntry[],
  load: (name: string) => Promise<CommandModule>,
  words: string[],
): Promise<void> {
  const program = new Command('toolvouch')
    .description('Signed approvals of MCP server metadata, checked before every dispatch.')
    .version(manifest.version)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  // A reader such as `head` may close the pipe early.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') fail(error);
  });
  try {
    const wanted = words[0] === 'help' ? words[1] : words[0];
    for (const { name, group, summary } of entries) {
      const command = program.command(name).helpGroup(`${group}:`).description(summary);
      if (name === wanted) (await load(name)).default(command);
    }
    await program.parseAsync(words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
    else fail(error);
  }
}
