import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { openServices } from '../../client/services.js';
import { connectorOf, launchOf, surroundingsOf } from '../../mcp/target.js';
import type { ProxyPlan } from '../../proxy/session.js';
import { serveStdio } from '../../proxy/stdio.js';
import { whenStopped } from '../../proxy/stop.js';
import { checkServerName } from '../../trust/names.js';
import { EXIT } from '../exit.js';
import { notify } from '../output.js';
import { addTarget, targetOf, type TargetOptions } from '../target.js';

export default function define(command: Command): void {
  addTarget(command)
    .option('--listen <[host:]port>', 'serve Streamable HTTP, on loopback by default, in place of stdio')
    .action(async (server: string, words: string[], options: TargetOptions & { listen?: string }) => {
      const home = new Home();
      const target = targetOf(words, options, home);
      checkServerName(server);
      home.trust();
      const plan: ProxyPlan = {
        server,
        launch: launchOf(target),
        surroundings: surroundingsOf(target),
        held: new Set(),
        connect: await connectorOf(target, 'inherit'),
        openServices: () => openServices(server, home),
        notify,
      };
      const stopped = whenStopped();
      if (options.listen !== undefined)
        await (await import('../../proxy/http.js')).serveHttp(plan, options.listen, stopped);
      else if (!(await serveStdio(plan, stopped))) process.exitCode = EXIT.couldNotCheck;
      // Standard input may still be open.
      process.exit();
    });
}
