import type { Migration } from '../migration.js';
import { consoleTables } from './console.js';
import { log } from './log.js';
import { requests } from './requests.js';
import { state } from './state.js';
import { tokens } from './tokens.js';

export const first: Migration = async (db, types) => {
  for (const subject of [state, log, tokens, requests, consoleTables]) await subject(db, types);
};
