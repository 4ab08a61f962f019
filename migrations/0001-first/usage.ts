import type { Migration } from '../migration.js';

export const usage: Migration = async (db, types) => {
  await db.schema
    .createTable('reports')
    .addColumn('number', types.rowNumber, (column) => column.primaryKey())
    .addColumn('run', 'text', (column) => column.notNull())
    .addColumn('sequence', 'bigint', (column) => column.notNull())
    .addColumn('batch', 'text', (column) => column.notNull())
    .addColumn('committed_at', 'bigint')
    .addColumn('seal', 'text', (column) => column.notNull())
    .addColumn('report', types.bytes, (column) => column.notNull())
    .addUniqueConstraint('reports_by_run', ['run', 'sequence'])
    .execute();
  await db.schema.createIndex('reports_by_batch').on('reports').columns(['batch', 'number']).execute();
  await db.schema.createIndex('reports_by_age').on('reports').column('committed_at').execute();
};
