import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type {
  IssuedToken,
  Page,
  PageQuery,
  Role,
  TokenRequest,
  TokenSummary,
} from '../../client/api/types.js';
import { Failure } from '../failure.js';
import { DEFAULT_PAGE_ITEMS, DEFAULT_TOKEN_LIFETIME_MS, MAX_CACHED_TOKENS } from '../limits.js';
import { containing, pageOf } from '../listings/paging.js';
import type { Store } from '../store/store.js';
import type { Db } from '../store/tables.js';
import type { Observed } from '../store/watcher.js';
import { hashOfToken, newToken } from './secret.js';
import type { TokenRow } from './tables.js';

export interface NewToken {
  name: string;
  role: Role;
  hash: string;
}

export class Tokens {
  /** An entry counts only while no token has been revoked since it was read. */
  readonly #known = new LRUCache<string, { row: TokenRow; revocations: number }>({ max: MAX_CACHED_TOKENS });

  constructor(
    private readonly store: Store,
    private readonly now: () => number,
  ) {}

  authenticate(token: string, state: Observed): Promise<TokenRow> {
    return this.authenticateHash(hashOfToken(token), state);
  }

  /** Rejects unless the token is valid as of `state`. */
  async authenticateHash(hash: string, state: Observed): Promise<TokenRow> {
    let known = this.#known.get(hash);
    if (known?.revocations !== state.token_revocations) {
      const row = await this.store.db
        .selectFrom('tokens')
        .selectAll()
        .where('hash', '=', hash)
        .executeTakeFirst();
      if (!row) throw refusedToken('is not known to this registry');
      known = { row, revocations: state.token_revocations };
      this.#known.set(hash, known);
    }
    if (known.row.revoked_at !== null) throw refusedToken('was revoked');
    if (known.row.expires_at <= state.at) throw refusedToken('has expired');
    return known.row;
  }

  async create({ name, role, expiresInSeconds }: TokenRequest): Promise<IssuedToken> {
    const { token, hash } = newToken();
    const lifetime = expiresInSeconds === undefined ? undefined : expiresInSeconds * 1000;
    const row = await this.store.write((db) => insertToken(db, { name, role, hash }, this.now(), lifetime));
    return { ...tokenSummary(row), token };
  }

  revoke(id: string): Promise<TokenSummary> {
    return this.store.write(async (db) => {
      const row = await db.selectFrom('tokens').selectAll().where('id', '=', id).executeTakeFirst();
      if (!row) throw new Failure(404, 'not-found', 'No token has that id. Run `toolvouch token list`.');
      if (row.revoked_at !== null) return tokenSummary(row);
      if (row.role === 'admin') await checkAnotherAdmin(db, id, this.now());
      const { token_revocations } = await db
        .updateTable('state')
        .set((eb) => ({ token_revocations: eb('token_revocations', '+', 1) }))
        .returning('token_revocations')
        .executeTakeFirstOrThrow();
      const change = { revoked_at: this.now(), revocation_number: token_revocations };
      await db.updateTable('tokens').set(change).where('id', '=', id).execute();
      return tokenSummary({ ...row, ...change });
    });
  }

  async revokedSince(revocations: number): Promise<Set<string>> {
    const rows = await this.store.db
      .selectFrom('tokens')
      .select('id')
      .where('revocation_number', '>', revocations)
      .execute();
    return new Set(rows.map(({ id }) => id));
  }

  async list({ search, cursor, limit = DEFAULT_PAGE_ITEMS }: PageQuery): Promise<Page<TokenSummary>> {
    let query = this.store.db.selectFrom('tokens').selectAll();
    if (search) query = query.where(containing(search, 'id', 'name', 'role'));
    if (cursor) query = query.where('id', '>', cursor);
    return pageOf(
      await query
        .orderBy('id')
        .limit(limit + 1)
        .execute(),
      limit,
      ({ id }) => id,
      tokenSummary,
    );
  }
}

export async function insertToken(
  db: Db,
  { name, role, hash }: NewToken,
  now: number,
  lifetime = DEFAULT_TOKEN_LIFETIME_MS,
): Promise<TokenRow> {
  const row = {
    id: randomBytes(8).toString('hex'),
    hash,
    name,
    role,
    created_at: now,
    expires_at: now + lifetime,
    revoked_at: null,
    revocation_number: null,
  };
  await db.insertInto('tokens').values(row).execute();
  return row;
}

export function tokenSummary({ id, name, role, created_at, expires_at, revoked_at }: TokenRow): TokenSummary {
  return {
    id,
    name,
    role,
    createdAt: new Date(created_at).toISOString(),
    expiresAt: new Date(expires_at).toISOString(),
    revokedAt: revoked_at === null ? null : new Date(revoked_at).toISOString(),
  };
}

async function checkAnotherAdmin(db: Db, id: string, now: number): Promise<void> {
  const other = await db
    .selectFrom('tokens')
    .select('id')
    .where('role', '=', 'admin')
    .where('id', '!=', id)
    .where('revoked_at', 'is', null)
    .where('expires_at', '>', now)
    .executeTakeFirst();
  if (!other)
    throw new Failure(409, 'conflict', 'That is the last admin token. Create another before you revoke it.');
}

function refusedToken(cause: string): Failure {
  return new Failure(
    401,
    'unauthenticated',
    `The token ${cause}. Ask an admin to run \`toolvouch token create\`.`,
  );
}
