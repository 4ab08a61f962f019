import { join } from 'node:path';

/** Where a registry is kept: a folder that holds a SQLite file, or a PostgreSQL URL. */
export type Location = { data: string; database?: undefined } | { database: string; data?: undefined };

export function sqliteFile(folder: string): string {
  return join(folder, 'registry.db');
}

/** For messages. A URL may hold a password. */
export function placeOf(location: Location): string {
  return location.data ?? 'that database';
}
