import { setTimeout as sleep } from 'node:timers/promises';
import type { LiveItem, PromptArguments } from '../../snapshot/live.js';
import { readDiscovery, readHandshake, WITHOUT_HANDSHAKE, type Handshake } from '../answers.js';
import { Exchange, ServerError } from '../exchange.js';
import { inquirer, type Inquire } from '../inquiry.js';
import { MAX_RELISTINGS } from '../limits.js';
import { ENVELOPE_REVISION, ERROR, META } from '../protocol.js';
import type { Connect } from '../target.js';
import type { Failures } from './assemble.js';
import { argumentSets } from './probes.js';
import { CLIENT_INFO, type Profile } from './profiles.js';
import { Survey } from './survey.js';

const SETTLE_MS = 100;

/** Sample arguments by prompt name. */
export type Samples = ReadonlyMap<string, readonly PromptArguments[]>;

export interface VisitPlan {
  profile: Profile;
  samples: Samples;
  failures: Failures;
  /** Gains the tokens that the visit sends. */
  secrets: string[];
  startDeadlineMs: number;
  /** Go on when `server/discover` is unknown. Right only for a server that refused `initialize`. */
  withoutDiscovery: boolean;
}

/** The server would not speak with this profile. */
export class HandshakeError extends Error {
  override readonly name = 'HandshakeError';
}

/** Everything that a server shows to one profile, on a connection of its own. */
export async function visit(
  connect: Connect,
  plan: VisitPlan,
): Promise<{ items: LiveItem[]; startMs: number }> {
  let changes = 0;
  const exchange: Exchange = new Exchange(connect, {
    request(id, method) {
      if (method === 'roots/list') exchange.tell({ id, result: { roots: [] } });
      else if (method === 'ping') exchange.tell({ id, result: {} });
      else
        exchange.tell({
          id,
          error: { code: ERROR.methodNotFound, message: 'A capture answers no requests.' },
        });
    },
    notification(method) {
      if (method.endsWith('/list_changed')) changes++;
    },
    closed: () => undefined,
  });
  try {
    const started = performance.now();
    const { handshake, inquire } = await open(exchange, plan).catch((cause: unknown) => {
      throw new HandshakeError('The handshake failed.', { cause });
    });
    const startMs = performance.now() - started;
    const survey = new Survey(inquire, plan.failures);
    let listed = await survey.lists(handshake.capabilities);
    // Some servers add tools while they start, and say so.
    for (let round = 0, known = 0; changes > known && round < MAX_RELISTINGS; round++) {
      await sleep(SETTLE_MS);
      known = changes;
      listed = await survey.lists(handshake.capabilities);
    }
    const items = [...handshake.items, ...listed, ...(await survey.documents(listed))];
    for (const prompt of listed.filter(({ kind }) => kind === 'prompt')) {
      items.push(
        ...(await survey.contents(prompt, argumentSets(prompt, plan.samples.get(prompt.name) ?? []))),
      );
    }
    plan.secrets.push(...(exchange.connection.secrets?.() ?? []));
    return { items, startMs };
  } finally {
    await exchange.close();
  }
}

async function open(
  exchange: Exchange,
  plan: VisitPlan,
): Promise<{ handshake: Handshake; inquire: Inquire }> {
  const { protocolVersion, capabilities } = plan.profile;
  if (protocolVersion !== ENVELOPE_REVISION) {
    const inquire = inquirer(exchange);
    const params = { protocolVersion, capabilities, clientInfo: CLIENT_INFO };
    const handshake = readHandshake(await inquire(plan.startDeadlineMs, (ask) => ask('initialize', params)));
    exchange.tell({ method: 'notifications/initialized' });
    return { handshake, inquire };
  }
  const inquire = inquirer(exchange, {
    [META.protocolVersion]: protocolVersion,
    [META.clientInfo]: CLIENT_INFO,
    [META.clientCapabilities]: capabilities,
  });
  try {
    const result = await inquire(plan.startDeadlineMs, (ask) => ask('server/discover'));
    return { handshake: readDiscovery(result), inquire };
  } catch (error) {
    if (plan.withoutDiscovery && error instanceof ServerError && error.code === ERROR.methodNotFound) {
      return { handshake: WITHOUT_HANDSHAKE, inquire };
    }
    throw error;
  }
}
