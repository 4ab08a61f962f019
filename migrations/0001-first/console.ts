import type { Migration } from '../migration.js';

export const consoleTables: Migration = async (db) => {
  await db.schema
    .createTable('sessions')
    .addColumn('hash', 'text', (column) => column.primaryKey())
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('role', 'text', (column) => column.notNull())
    .addColumn('token_hash', 'text')
    .addColumn('expires_at', 'bigint', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('sessions_by_expiry').on('sessions').column('expires_at').execute();
  await db.schema
    .createTable('tool_names')
    .addColumn('skeleton', 'text', (column) => column.notNull())
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('server', 'text', (column) => column.notNull())
    .addPrimaryKeyConstraint('tool_names_key', ['skeleton', 'name', 'server'])
    .execute();
  await db.schema
    .createTable('tool_names_read')
    .addColumn('position', 'bigint', (column) => column.primaryKey())
    .execute();
};
