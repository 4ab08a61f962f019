// The answers of the webhook routes.
import type { Format } from './tables.js';

export interface WebhookSummary {
  name: string;
  /** Masked. */
  url: string;
  format: Format;
  createdAt: string;
  deliveredAt: string | null;
  waiting: number;
  failing: number;
  dropped: number;
}

export interface FailingDelivery {
  id: string;
  type: string;
  createdAt: string;
  attempts: number;
  error: string;
  nextAttemptAt: string;
}
