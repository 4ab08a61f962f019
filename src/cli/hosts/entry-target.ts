// The target that the proxy would get from an entry on this machine.
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { Command } from 'commander';
import type { Home } from '../../client/home.js';
import type { ConfigEntry } from '../../hosts/config/entry.js';
import { declaredEnvironment } from '../../hosts/environment.js';
import { thisMachine } from '../../hosts/hosts.js';
import { expand } from '../../hosts/variables.js';
import type { Route } from '../../hosts/wrapping/route.js';
import type { Target } from '../../mcp/connection.js';
import { launchOf } from '../../mcp/target.js';
import { secretValuesOf } from '../../snapshot/secrets.js';
import { UsageError } from '../../trust/errors.js';
import { addUrlOptions, targetOf, type TargetOptions } from '../target.js';

const MIN_SECRET_LENGTH = 8;

export interface EntryTarget {
  target: Target;
  /** Values that no snapshot may hold. */
  secrets: string[];
}

export function targetOfEntry(entry: ConfigEntry, route: Route, home: Home): EntryTarget {
  const machine = thisMachine();
  const expanded = (text: string): string =>
    expand(text, entry, machine, (variable) => {
      throw new UsageError(`It needs the variable ${variable}. Set it, and try again.`);
    });
  const own = Object.entries(route.env).map(([name, value]) => [name, expanded(value)] as const);
  const env = { ...declaredEnvironment(entry, machine), ...Object.fromEntries(own) };
  const options = addUrlOptions(new Command())
    .configureOutput({ writeErr: () => undefined })
    .exitOverride(() => {
      throw new UsageError('One of its OAuth settings is not valid. Check the port.');
    })
    .parse(route.options.flat().map(expanded), { from: 'user' })
    .opts<TargetOptions>();
  const target = targetOf(route.words.map(expanded), options, home, { ...process.env, ...env });
  launchOf(target);

  // What an editor prompts for is mostly a password, whatever it is called.
  const inputs = [...JSON.stringify(entry.raw).matchAll(/\$\{(?:input|file):[^{}]+\}/g)]
    .map(([reference]) => expand(reference, entry, machine, () => ''))
    .filter((value) => value.length >= MIN_SECRET_LENGTH && !isAbsolute(value) && !value.includes('://'));
  const secrets = [...secretValuesOf(env), ...inputs];
  if ('url' in target) return { target, secrets };
  const project = entry.project !== undefined && existsSync(entry.project) ? entry.project : '';
  return { target: { ...target, env, cwd: resolve(project, expanded(entry.cwd ?? '')) }, secrets };
}
