import type { Command } from 'commander';
import { RegistryClient } from '../../client/api/registry-client.js';
import { Home } from '../../client/home.js';
import { capture } from '../../mcp/capture/capture.js';
import { checkServerName } from '../../trust/names.js';
import { printCaptured, summaryOf } from '../captured.js';
import { addCapturingOptions, captureOptionsOf, type CapturingOptions } from '../capturing.js';
import { printJson } from '../output.js';
import { addTarget, collect, targetOf, type TargetOptions } from '../target.js';

export default function define(command: Command): void {
  addCapturingOptions(addTarget(command))
    .option(
      '--sample <prompt:argument=value>',
      'a value on which a prompt branches, or one that it requires (repeatable)',
      collect,
    )
    .option('--json', 'print JSON')
    .action(
      async (
        server: string,
        words: string[],
        options: TargetOptions & CapturingOptions & { json?: boolean },
      ) => {
        const home = new Home();
        checkServerName(server);
        const target = targetOf(words, options, home);
        const registry = new RegistryClient({ url: home.trust().registry, token: home.token() });
        const captured = await capture(target, captureOptionsOf(options));
        const { state } = await registry.fileRequest(server, captured.bytes, 'capture');
        const summary = summaryOf(server, captured, state, registry.requestUrl(server, captured.digest));
        if (options.json) printJson(summary);
        else printCaptured(summary);
      },
    );
}
