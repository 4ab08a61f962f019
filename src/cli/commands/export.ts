import type { Writable } from 'node:stream';
import { Option, type Command } from 'commander';
import { FORMAT_NAMES, type ExportFormat } from '../../audit/formats.js';
import { describeScope, parseScope, type ScopeWords } from '../../audit/scope.js';
import { RegistryEndpoint } from '../../client/api/endpoint.js';
import { Home } from '../../client/home.js';
import { counted } from '../../snapshot/diff/names.js';
import { UsageError } from '../../trust/errors.js';
import { download, sizeOf, type Downloaded } from '../download.js';
import { streamToFile } from '../files.js';
import { notify, print, printJson } from '../output.js';

interface Options extends ScopeWords {
  format: ExportFormat;
  out: string;
  cursor?: string;
  json?: boolean;
}

export default function exportRecord(command: Command): void {
  command
    .addOption(new Option('--format <format>', 'what to write').choices(FORMAT_NAMES).makeOptionMandatory())
    .requiredOption('--out <file>', 'the file to write, or - for standard output')
    .option('--server <name>', 'only this server')
    .option('--from <date>', 'from the start of this day or time, in UTC unless it names an offset')
    .option('--to <date>', 'to the end of this day or time')
    .option('--at <date>', 'what was approved on this day or at this time')
    .option('--cursor <cursor>', 'for ocsf: go on from where an earlier export ended')
    .option('--json', 'print the result as JSON')
    .action(async ({ out, json, ...query }: Options) => {
      const scope = parseScope(query, new Date());
      if (out === '-' && json) throw new UsageError('--json needs standard output, so give --out a file.');
      const home = new Home();
      const endpoint = new RegistryEndpoint(home.trust().registry, home.token());
      const fill = (file: Writable): Promise<Downloaded> => {
        notify(`Exporting ${describeScope(scope)}.`);
        return download(endpoint, query, file);
      };
      const { entries, bytes, cursor } = await (out === '-' ? fill(process.stdout) : streamToFile(out, fill));
      if (json) {
        printJson({ file: out, format: query.format, entries, bytes, cursor });
        return;
      }
      const say = out === '-' ? notify : print;
      say(
        `Wrote ${sizeOf(bytes)} to ${out === '-' ? 'standard output' : out}, from a record of ${counted(entries, 'entry', 'entries')}.`,
      );
      if (cursor) say(`To go on from here next time, add: --cursor ${cursor}`);
      if (query.format === 'evidence') say('Verify it with `toolvouch audit`.');
    });
}
