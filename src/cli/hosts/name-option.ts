import type { Command } from 'commander';
import type { Names } from '../../hosts/wrapping/invocation.js';
import { UsageError } from '../../trust/errors.js';
import { checkServerName } from '../../trust/names.js';
import { repeated } from '../repeated.js';

export function addNameOption(command: Command): Command {
  return command.option(
    '--name <entry=server>',
    "an entry's name in the registry, where the two differ (repeatable)",
    repeated,
  );
}

export function namesOf(given: readonly string[] = []): Names {
  return new Map(
    given.map((text) => {
      const [, entry, server] = /^(.+)=([^=]*)$/s.exec(text) ?? [];
      if (entry === undefined || server === undefined)
        throw new UsageError('--name takes ENTRY=SERVER, such as gh=github.');
      return [entry, checkServerName(server)];
    }),
  );
}
