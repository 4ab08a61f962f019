import { randomUUID } from 'node:crypto';
import { reviewPath, serverPath } from '../../console/paths.js';
import type { Event } from './events.js';
import { slackMessage } from './slack.js';
import type { DeliveryRow, Format } from './tables.js';

/** Every attempt sends the same id and the same body. */
export type Message = Pick<DeliveryRow, 'id' | 'body'>;

export function webhookMessage(
  event: Event,
  format: Format,
  now: number,
  consoleUrl: URL | undefined,
): Message {
  const url = consoleUrl && linkTo(event, consoleUrl);
  const payload =
    format === 'slack'
      ? slackMessage(event, url)
      : { type: event.type, timestamp: new Date(now).toISOString(), data: { ...event.data, url } };
  return { id: `msg_${randomUUID()}`, body: Buffer.from(JSON.stringify(payload)) };
}

function linkTo({ data }: Event, consoleUrl: URL): string | undefined {
  if (!('server' in data)) return undefined;
  const { server, digest } = data;
  const path = digest ? reviewPath({ server, digest }) : serverPath(server);
  return `${consoleUrl.href.replace(/\/*$/, '')}/${path}`;
}
