import type { Migration } from '../migration.js';
import { consoleTables } from './console.js';
import { log } from './log.js';
import { requests } from './requests.js';
import { state } from './state.js';
import { tokens } from './tokens.js';
import { usage } from './usage.js';
import { webhooks } from './webhooks.js';

export const first: Migration = async (db, types) => {
  for (const subject of [state, log, tokens, requests, consoleTables, usage, webhooks])
    await subject(db, types);
};
