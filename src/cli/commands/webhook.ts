import { Option, type Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { everyItem } from '../../client/api/pages.js';
import type { Page } from '../../client/api/types.js';
import { MAX_URL_LENGTH } from '../../registry/webhooks/limits.js';
import { FORMATS, type Format } from '../../registry/webhooks/tables.js';
import type { FailingDelivery, WebhookSummary } from '../../registry/webhooks/types.js';
import { webhookUrl } from '../../registry/webhooks/url.js';
import { UsageError } from '../../trust/errors.js';
import { NAME } from '../../trust/names.js';
import { EXIT } from '../exit.js';
import { notify, print, printJson, printTable } from '../output.js';
import { askSecret, hasTerminal, readPiped } from '../prompts.js';

interface Options {
  json?: boolean;
}

export default function webhook(command: Command): void {
  command
    .command('add')
    .description('Add a webhook, and print its signing secret this once')
    .argument('<name>', 'what to call it, such as reviews')
    .argument(
      '[url]',
      "where to send; leave it out to paste or pipe it, and keep it out of the shell's history",
    )
    .addOption(
      new Option('--format <format>', 'default: slack for a Slack URL, else standard').choices(FORMATS),
    )
    .option('--json', 'print JSON')
    .action(add);
  command.command('list').description('List the webhooks').option('--json', 'print JSON').action(list);
  command
    .command('test')
    .description('Send a test event; if it arrives, what waits is tried again at once')
    .argument('<name>', "the webhook's name")
    .action(test);
  command
    .command('failures')
    .description('List the deliveries that are failing')
    .argument('[name]', 'only those of this webhook')
    .option('--json', 'print JSON')
    .action(failures);
  command
    .command('remove')
    .description('Remove a webhook, and drop the events that wait for it')
    .argument('<name>', "the webhook's name")
    .action(async (name: string) => {
      const { dropped } = await registryOf().call<{ dropped: number }>('DELETE', pathOf(name));
      print(`Removed the webhook ${name}. Events dropped: ${dropped}.`);
    });
}

async function add(
  name: string,
  given: string | undefined,
  options: Options & { format?: Format },
): Promise<void> {
  checkName(name);
  const registry = registryOf();
  const url = webhookUrl(given ?? (await askUrl()));
  // Slack refuses the standard form.
  const format = options.format ?? (new URL(url).hostname === 'hooks.slack.com' ? 'slack' : 'standard');
  const added = await registry.call<{ secret: string }>('POST', '/v1/webhooks', {
    json: { name, url, format },
  });
  if (options.json) printJson(added);
  else {
    // Alone on standard output, so that a script can keep it.
    print(added.secret);
    notify(
      `\nThat is the signing secret of ${name}, for a receiver that checks signatures. It is not shown again.`,
    );
    notify(`Try it with \`toolvouch webhook test ${name}\`.`);
  }
}

async function askUrl(): Promise<string> {
  if (hasTerminal()) return askSecret("The webhook's URL");
  const text = await readPiped('a URL', 2 * MAX_URL_LENGTH);
  if (text.trim() !== '') return text.trim();
  throw new UsageError('Give the URL after the name, or on standard input.');
}

async function list({ json }: Options): Promise<void> {
  const webhooks = await everyWebhook();
  if (json) printJson(webhooks);
  else if (webhooks.length === 0) print('There are no webhooks. Add one with `toolvouch webhook add NAME`.');
  else
    printTable(
      ['NAME', 'URL', 'FORMAT', 'LAST DELIVERY', 'WAITING', 'FAILING', 'DROPPED'],
      webhooks.map((one) =>
        [one.name, one.url, one.format, one.deliveredAt ?? 'none', one.waiting, one.failing, one.dropped].map(
          String,
        ),
      ),
    );
}

async function test(name: string): Promise<void> {
  const { error } = await registryOf().call<{ error: string | null }>('POST', `${pathOf(name)}/test`);
  if (error === null) print(`The test event reached ${name}.`);
  else {
    notify(`toolvouch: The test of ${name} failed. ${error}`);
    process.exitCode = EXIT.refused;
  }
}

async function failures(only: string | undefined, { json }: Options): Promise<void> {
  const registry = registryOf();
  const found = [];
  for (const name of only === undefined ? (await everyWebhook()).map((one) => one.name) : [only]) {
    const deliveries = await everyItem((cursor) =>
      registry.call<Page<FailingDelivery>>('GET', `${pathOf(name)}/failures`, {
        query: { cursor, limit: MAX_PAGE_ITEMS },
      }),
    );
    found.push(...deliveries.map((delivery) => ({ webhook: name, ...delivery })));
  }
  if (json) printJson(found);
  else if (found.length === 0) print('No delivery is failing.');
  else
    printTable(
      ['WEBHOOK', 'EVENT', 'SINCE', 'ATTEMPTS', 'NEXT ATTEMPT', 'ERROR'],
      found.map((one) => [
        one.webhook,
        one.type,
        one.createdAt,
        String(one.attempts),
        one.nextAttemptAt,
        one.error,
      ]),
    );
}

async function everyWebhook(): Promise<WebhookSummary[]> {
  return (await registryOf().call<Page<WebhookSummary>>('GET', '/v1/webhooks')).items;
}

function pathOf(name: string): string {
  checkName(name);
  return `/v1/webhooks/${name}`;
}

/** It quotes nothing, because a URL given in the name's place is a secret. */
function checkName(name: string): void {
  if (NAME.test(name)) return;
  throw new UsageError(
    "Give the webhook's name first, such as `reviews`: up to 128 letters, digits and ._- characters, starting with a letter or digit.",
  );
}
