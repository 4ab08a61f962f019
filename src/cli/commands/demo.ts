import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Option, type Command } from 'commander';
import { serveDemo } from '../demo/server.js';
import { writing } from '../files.js';

export default function define(command: Command): void {
  command
    .addOption(new Option('--server <journal>').hideHelp())
    .action(async ({ server }: { server?: string }) => {
      if (server !== undefined) {
        serveDemo(server);
        return;
      }
      const folder = writing(tmpdir(), () => mkdtempSync(join(tmpdir(), 'toolvouch-demo-')));
      process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
      await (await import('../demo/story.js')).tellStory(folder);
    });
}
