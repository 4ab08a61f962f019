// Sessions live in the database, so any replica can serve any page.
import { randomBytes } from 'node:crypto';
import { Failure } from '../failure.js';
import type { Registry } from '../registry.js';
import { hashOfToken } from '../tokens/secret.js';
import { SESSION_SECONDS } from './limits.js';
import type { SessionRow } from './tables.js';

export type Identity = Pick<SessionRow, 'name' | 'role' | 'token_hash'>;

export class Sessions {
  constructor(private readonly registry: Registry) {}

  /** Returns the secret for the cookie. */
  async open(identity: Identity): Promise<string> {
    const secret = randomBytes(32).toString('base64url');
    const now = this.registry.now();
    const row = { ...identity, hash: hashOfToken(secret), expires_at: now + SESSION_SECONDS * 1000 };
    await this.registry.store.write(async (db) => {
      await db.deleteFrom('sessions').where('expires_at', '<=', now).execute();
      await db.insertInto('sessions').values(row).execute();
    });
    return secret;
  }

  async find(secret: string | undefined): Promise<SessionRow | undefined> {
    if (secret === undefined) return undefined;
    const row = await this.registry.store.db
      .selectFrom('sessions')
      .selectAll()
      .where('hash', '=', hashOfToken(secret))
      .where('expires_at', '>', this.registry.now())
      .executeTakeFirst();
    return row?.token_hash && !(await this.ofToken(row.token_hash)) ? undefined : row;
  }

  /** Who holds the token, if it is valid now. */
  async ofToken(hash: string): Promise<Identity | undefined> {
    const { tokens, watcher } = this.registry;
    try {
      const { name, role } = await tokens.authenticateHash(hash, await watcher.read());
      return { name, role, token_hash: hash };
    } catch (error) {
      if (error instanceof Failure && error.status === 401) return undefined;
      throw error;
    }
  }

  async close({ hash }: SessionRow): Promise<void> {
    await this.registry.store.write((db) => db.deleteFrom('sessions').where('hash', '=', hash).execute());
  }
}
