import { webhookAdministration } from './webhook-administration.js';
import { webhookDelivery } from './webhook-delivery.js';
import { webhookEvents } from './webhook-events.js';

export async function webhooks(t, start) {
  for (const part of [webhookAdministration, webhookEvents, webhookDelivery]) await part(t, start);
}
