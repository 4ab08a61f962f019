// The command of the toolvouch-client package: the proxy, and what a machine needs to put it to use.
import { UsageError } from '../trust/errors.js';
import { fail } from './exit.js';
import { run, type CommandModule } from './program.js';

// Each import is spelled out, so that the bundler leaves the other commands behind.
const COMMANDS: Record<string, [summary: string, load: () => Promise<CommandModule>]> = {
  join: ['Set up this machine for an existing organisation', () => import('./commands/join.js')],
  proxy: ['Run a server behind the guard', () => import('./commands/proxy.js')],
  login: ['Sign in to a remote server', () => import('./commands/login.js')],
  scan: ["Find the servers in editors' config files", () => import('./commands/scan.js')],
  capture: ["Record a server's metadata and file it for review", () => import('./commands/capture.js')],
  wrap: ['Put the proxy in front of the servers in config files', () => import('./commands/wrap.js')],
  unwrap: ['Take the proxy out of config files', () => import('./commands/unwrap.js')],
  status: ["Show or save a server's signed status", () => import('./commands/status.js')],
  doctor: ['Explain a refusal, or what is wrong with this set-up', () => import('./commands/doctor.js')],
};

const words = process.argv.slice(2);
const [first = 'help'] = words;
if (/^(?!help$)[a-z]+$/.test(first) && !Object.hasOwn(COMMANDS, first)) {
  fail(
    new UsageError(
      `The toolvouch-client package has no command \`${first}\`. See its own with --help. Approvers, admins and auditors install the toolvouch package.`,
    ),
  );
} else {
  await run(
    Object.entries(COMMANDS).map(([name, [summary]]) => ({ name, group: 'Commands', summary })),
    (name) => (COMMANDS[name] as (typeof COMMANDS)[string])[1](),
    words,
  );
}
