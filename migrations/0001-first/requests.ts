import type { Migration } from '../migration.js';

export const requests: Migration = async (db, types) => {
  await db.schema
    .createTable('snapshots')
    .addColumn('digest', 'text', (column) => column.primaryKey())
    .addColumn('bytes', types.bytes, (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('requests')
    .addColumn('number', types.rowNumber, (column) => column.primaryKey())
    .addColumn('server', 'text', (column) => column.notNull())
    .addColumn('digest', 'text', (column) => column.notNull().references('snapshots.digest'))
    .addColumn('state', 'text', (column) => column.notNull())
    .addColumn('priority', 'bigint', (column) => column.notNull())
    .addColumn('size', 'bigint', (column) => column.notNull())
    .addColumn('token_id', 'text', (column) => column.notNull())
    .addColumn('requester', 'text', (column) => column.notNull())
    .addColumn('search_text', 'text', (column) => column.notNull())
    .addColumn('source', 'text', (column) => column.notNull())
    .addColumn('count', 'bigint', (column) => column.notNull())
    .addColumn('first_seen_at', 'bigint', (column) => column.notNull())
    .addColumn('last_seen_at', 'bigint', (column) => column.notNull())
    .addUniqueConstraint('requests_by_subject', ['digest', 'server'])
    .execute();
  const indexes = {
    requests_by_priority: ['state', 'priority', 'search_text'],
    requests_by_server: ['server', 'state', 'number'],
    requests_by_token: ['token_id', 'state', 'server', 'size'],
  };
  for (const [name, columns] of Object.entries(indexes)) {
    await db.schema.createIndex(name).on('requests').columns(columns).execute();
  }
  await db.schema
    .createTable('servers')
    .addColumn('server', 'text', (column) => column.primaryKey())
    .execute();
};
