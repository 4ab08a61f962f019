import { first } from './0001-first/index.js';
import type { Migration } from './migration.js';

/** A database's schema version is how many of these it has had. Only ever append. */
export const MIGRATIONS: readonly Migration[] = [first];
