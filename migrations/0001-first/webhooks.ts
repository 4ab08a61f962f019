import type { Migration } from '../migration.js';

export const webhooks: Migration = async (db, types) => {
  await db.schema
    .createTable('webhooks')
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('url', 'text', (column) => column.notNull())
    .addColumn('secret', 'text', (column) => column.notNull())
    .addColumn('format', 'text', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('events', 'bigint', (column) => column.notNull())
    .addColumn('dropped', 'bigint', (column) => column.notNull())
    .addColumn('failures', 'bigint', (column) => column.notNull())
    .addColumn('paused_until', 'bigint', (column) => column.notNull())
    .addColumn('leased_until', 'bigint', (column) => column.notNull())
    .addColumn('delivered_at', 'bigint')
    .execute();
  await db.schema
    .createTable('webhook_outbox')
    .addColumn('webhook', 'text', (column) => column.notNull().references('webhooks.name'))
    .addColumn('number', 'bigint', (column) => column.notNull())
    .addColumn('id', 'text', (column) => column.notNull())
    .addColumn('type', 'text', (column) => column.notNull())
    .addColumn('created_at', 'bigint', (column) => column.notNull())
    .addColumn('due_at', 'bigint', (column) => column.notNull())
    .addColumn('attempts', 'bigint', (column) => column.notNull())
    .addColumn('error', 'text')
    .addColumn('body', types.bytes, (column) => column.notNull())
    .addPrimaryKeyConstraint('webhook_outbox_by_number', ['webhook', 'number'])
    .execute();
  await db.schema
    .createTable('webhook_warnings')
    .addColumn('webhook', 'text', (column) => column.notNull().references('webhooks.name'))
    .addColumn('subject', 'text', (column) => column.notNull())
    .addColumn('expires_at', 'bigint', (column) => column.notNull())
    .addPrimaryKeyConstraint('webhook_warnings_by_subject', ['webhook', 'subject'])
    .execute();
};
