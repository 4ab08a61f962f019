import { sql } from 'kysely';
import type { Migration } from '../migration.js';

export const state: Migration = async (db) => {
  await db.schema
    .createTable('state')
    .addColumn('entries', 'bigint', (column) => column.notNull())
    .addColumn('policy_version', 'bigint', (column) => column.notNull())
    .addColumn('token_revocations', 'bigint', (column) => column.notNull())
    .addColumn('hold', 'text')
    .addColumn('hold_note', 'text')
    .execute();
  await sql`insert into state (entries, policy_version, token_revocations) values (0, 0, 0)`.execute(db);
};
