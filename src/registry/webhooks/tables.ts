export const FORMATS = ['standard', 'slack'] as const;
export type Format = (typeof FORMATS)[number];

export interface WebhookRow {
  name: string;
  /** As secret as `secret`: whoever has a chat's URL can post to it. */
  url: string;
  secret: string;
  format: Format;
  created_at: number;
  /** How many events it was ever owed, and how many of those were given up. */
  events: number;
  dropped: number;
  /** Failed attempts since the last delivery. */
  failures: number;
  paused_until: number;
  /** While this is ahead, one replica is sending to it. */
  leased_until: number;
  delivered_at: number | null;
}

/** An event that one webhook has not yet taken. */
export interface DeliveryRow {
  webhook: string;
  /** Counts that webhook's events. */
  number: number;
  id: string;
  type: string;
  created_at: number;
  due_at: number;
  attempts: number;
  error: string | null;
  body: Buffer;
}

export interface WebhookTables {
  webhooks: WebhookRow;
  webhook_outbox: DeliveryRow;
  /** The coming expiries that each webhook was told of. `subject` includes the time. */
  webhook_warnings: { webhook: string; subject: string; expires_at: number };
}
