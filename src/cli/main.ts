import { run, type CommandModule } from './program.js';

const COMMANDS = {
  'Start here': {
    demo: 'Watch a server change after its approval, and be refused',
    init: 'Create an organisation: its keys, policy and registry',
    join: 'Set up this machine for an existing organisation',
    doctor: 'Explain a refusal, or what is wrong with this set-up',
  },
  Review: {
    capture: "Record a server's metadata and file it for review",
    requests: 'List the snapshots that wait for review',
    diff: 'Show what a snapshot changes',
    review: 'Review and decide in a browser',
    approve: 'Sign an approval of a snapshot',
    reject: 'Close a request without approving it',
    revoke: 'End the approvals of a digest or of a server',
    renew: 'Sign again the approvals that expire soon',
    submit: 'Submit a statement that an outside signer signed',
    list: 'List what is approved',
  },
  Enforce: {
    proxy: 'Run a server behind the guard',
    verify: 'Check a server or a digest once',
    login: 'Sign in to a remote server',
    status: "Show a server's signed status, or save it for a host without a network",
    scan: "Find the servers in editors' config files",
    wrap: 'Put the proxy in front of the servers in config files',
    unwrap: 'Take the proxy out of config files',
    managed: 'Write managed settings that allow only approved, wrapped servers',
  },
  Audit: {
    bundle: 'Write the files with which cosign verifies an approval',
    export: 'Export the record as evidence, CSV, OCSF or HTML',
    audit: 'Verify an evidence export offline',
    monitor: 'Follow the log and catch a registry that lies',
  },
  Administer: {
    serve: 'Run the registry',
    policy: 'Show, edit, sign and publish the policy',
    key: 'Create and show signing keys',
    token: 'Create, list and revoke access tokens',
    webhook: 'Add, list and remove webhooks',
    backup: 'Back up a running registry',
    restore: 'Restore a registry from a backup',
    move: 'Move a registry to another database',
  },
};

await run(
  Object.entries(COMMANDS).flatMap(([group, commands]) =>
    Object.entries(commands).map(([name, summary]) => ({ name, group, summary })),
  ),
  (name) => import(`./commands/${name}.ts`) as Promise<CommandModule>,
  process.argv.slice(2),
);
