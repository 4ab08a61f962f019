import type { Migration } from '../migration.js';

export const log: Migration = async (db, types) => {
  await db.schema
    .createTable('entries')
    .addColumn('position', types.rowNumber, (column) => column.primaryKey())
    .addColumn('log', 'bigint', (column) => column.notNull())
    .addColumn('kind', 'text', (column) => column.notNull())
    .addColumn('statement_id', 'text', (column) => column.notNull())
    .addColumn('signer', 'text', (column) => column.notNull())
    .addColumn('integrated_time', 'bigint', (column) => column.notNull())
    .addColumn('server', 'text')
    .addColumn('digest', 'text')
    .addColumn('verifier_id', 'text')
    .addColumn('lapses_at', 'bigint')
    .addColumn('search_text', 'text', (column) => column.notNull())
    .addColumn('decision', types.bytes)
    .addColumn('entry', types.bytes, (column) => column.notNull())
    .addUniqueConstraint('entries_by_statement', ['statement_id', 'signer', 'log'])
    .execute();
  const indexes = {
    entries_by_server: ['server', 'position'],
    entries_by_kind: ['kind', 'position'],
    entries_by_lapse: ['lapses_at', 'position'],
  };
  for (const [name, columns] of Object.entries(indexes)) {
    await db.schema.createIndex(name).on('entries').columns(columns).execute();
  }
  await db.schema
    .createTable('subtrees')
    .addColumn('log', 'bigint', (column) => column.notNull())
    .addColumn('node', 'bigint', (column) => column.notNull())
    .addColumn('hash', types.bytes, (column) => column.notNull())
    .addPrimaryKeyConstraint('subtrees_by_node', ['log', 'node'])
    .execute();
  await db.schema
    .createTable('shortfalls')
    .addColumn('server', 'text', (column) => column.primaryKey())
    .addColumn('begins', 'bigint', (column) => column.notNull())
    .addColumn('ends', 'bigint', (column) => column.notNull())
    .execute();
  await db.schema.createIndex('shortfalls_by_time').on('shortfalls').columns(['begins', 'ends']).execute();
  await db.schema
    .createTable('log_keys')
    .addColumn('hint', 'text', (column) => column.primaryKey())
    .addColumn('private_key', 'text', (column) => column.notNull())
    .execute();
  await db.schema
    .createTable('policies')
    .addColumn('version', 'bigint', (column) => column.primaryKey())
    .addColumn('position', 'bigint', (column) => column.notNull().references('entries.position'))
    .execute();
};
