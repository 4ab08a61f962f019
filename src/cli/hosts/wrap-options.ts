import { isAbsolute } from 'node:path';
import type { Command } from 'commander';
import { thisMachine } from '../../hosts/hosts.js';
import { launcherLength, PORTABLE } from '../../hosts/wrapping/launcher.js';
import type { WrapChoices } from '../../hosts/wrapping/wrap.js';
import { UsageError } from '../../trust/errors.js';
import { addFiles } from './configs.js';
import { addNameOption, namesOf } from './name-option.js';

export interface WrapOptions {
  name?: string[];
  command?: string;
}

export function addWrapOptions(command: Command): Command {
  return addNameOption(addFiles(command)).option(
    '--command <command>',
    'how personal files start toolvouch: `toolvouch`, or its full path on every machine',
  );
}

export function wrapChoicesOf({ name, command }: WrapOptions): WrapChoices {
  const isToolvouch = (word: string): boolean =>
    PORTABLE.includes(word) || (isAbsolute(word) && launcherLength([word, 'proxy']) === 1);
  if (command !== undefined && !isToolvouch(command))
    throw new UsageError('--command takes `toolvouch`, or a full path such as /usr/local/bin/toolvouch.');
  return { names: namesOf(name), command, machine: thisMachine() };
}
