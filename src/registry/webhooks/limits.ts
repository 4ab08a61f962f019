import { DAY_MS } from '../../time/units.js';

const SECOND = 1000;
const MINUTE = 60 * SECOND;

export const MAX_WEBHOOKS = 20;
export const MAX_URL_LENGTH = 2048;
export const TESTS_PER_MINUTE = 60;

/** An event is dropped once this many newer ones were queued for its webhook. */
export const MAX_OUTBOX_EVENTS = 10_000;
/** Coming expiries wait while an outbox holds this many events, so that they push out no decision. */
export const MAX_OUTBOX_FOR_WARNINGS = 1000;
export const OUTBOX_POLL_MS = 250;
export const EXPIRY_SCAN_MS = 10 * MINUTE;
/** How often the log says that the database holds up webhooks. */
export const OUTAGE_LOG_MS = MINUTE;

export const ATTEMPT_TIMEOUT_MS = 15 * SECOND;
/** Longer than an attempt and its writes. A crashed replica holds up a webhook for this long. */
export const LEASE_MS = MINUTE;
/** How long an attempt under way may take once the registry is told to stop. */
export const STOP_GRACE_MS = 2 * SECOND;

/** Each doubles with every failure: the wait of the event that failed, and the pause of its whole webhook. */
export const RETRY = { firstMs: 5 * SECOND, longestMs: 60 * MINUTE };
export const PAUSE = { firstMs: SECOND, longestMs: MINUTE };
export const GIVE_UP_MS = 3 * DAY_MS;

/** Escaping can make it five times as long, and a Slack block holds 3,000 characters. */
export const MAX_SLACK_VALUE_LENGTH = 500;
