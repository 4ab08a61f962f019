import { MAX_ITEM_DEPTH } from '../snapshot/limits.js';
import { DAY_MS } from '../time/units.js';

const KIB = 1024;
const MIB = 1024 * KIB;
const SECOND = 1000;

export const MAX_JSON_BYTES = 64 * KIB;
export const JSON_BOUNDS = { depth: 32, parts: 200_000 };
/** Of a snapshot or a policy. A typical tool has some 70 parts, and checking one part takes some 200 bytes. */
export const DOCUMENT_BOUNDS = { depth: MAX_ITEM_DEPTH + 8, parts: 300_000 };
export const MAX_SEARCH_LENGTH = 200;
export const DEFAULT_PAGE_ITEMS = 100;
/** A page of log entries or policies ends once it is this large. */
export const MAX_PAGE_BYTES = 4 * MIB;
export const POLICIES_PER_PAGE = 100;
export const ROWS_PER_SCAN = 1000;
/** A listing of approvals that has found too few after this many reads gives a short page, and a cursor. */
export const MAX_SCANS_PER_PAGE = 10;

export const HEADERS_TIMEOUT_MS = 10 * SECOND;
export const REQUEST_TIMEOUT_MS = 60 * SECOND;
/** A connection on which nothing moves, such as that of a caller that stopped reading. */
export const IDLE_CONNECTION_MS = 120 * SECOND;
/** Streams, and everything else. */
export const MAX_CONNECTIONS = 25_000;
/** How long a request under way may take once the registry is told to stop. */
export const DRAIN_MS = 5 * SECOND;
export const SMALL_SNAPSHOT_BYTES = MIB;
/** The bodies that one replica holds in memory at once, each way, in all and for one token. */
export const MAX_BODY_BYTES_IN_FLIGHT = 64 * MIB;
export const MAX_BODY_BYTES_IN_FLIGHT_PER_TOKEN = 24 * MIB;

export const DEFAULT_TOKEN_LIFETIME_MS = 365 * DAY_MS;
export const MAX_TOKEN_LIFETIME_MS = 3 * 365 * DAY_MS;
export const MAX_CACHED_TOKENS = 20_000;

/** For one token, on one replica. A fleet may share a token, and meet one change all at once. */
export const FILINGS_PER_MINUTE = 1200;
/** Of snapshots that the registry does not hold yet, and so must parse. */
export const NEW_SNAPSHOT_BYTES_PER_MINUTE = 64 * MIB;
/** What one token may have waiting in the queue. People capture in bulk, so they get more than agents. */
export const QUEUE_SHARE = {
  agent: { requests: 200, perServer: 10, bytes: 128 * MIB },
  person: { requests: 10_000, perServer: 100, bytes: 1024 * MIB },
};
/** Each further run of this many waiting requests from one token goes behind everyone's earlier runs. */
export const REQUESTS_PER_TURN = 10;
export const QUEUE_RETRY_SECONDS = 3600;

export const POLL_MS = 200;
/** After this many polls with no answer from the database, a replica sends its guards elsewhere. */
export const MAX_MISSED_POLLS = 10;
export const MAX_CACHED_STATUS_BYTES = 64 * MIB;
export const MAX_CACHED_SIGNERS = 20_000;
export const MAX_STREAMS = 20_000;
export const MAX_STREAMS_PER_TOKEN = 10_000;
/** A guard that leaves this much unread is cut off. */
export const MAX_UNSENT_STREAM_BYTES = 256 * KIB;

/** PostgreSQL slows down past 64 savepoints in one transaction. */
export const MAX_WRITES_PER_COMMIT = 60;
export const MAX_WAITING_WRITES = 2000;
/** A query with more values than this is not kept for next time. */
export const MAX_PREPARED_ARGUMENTS = 128;
/** SQLite blocks the whole process while it waits for another's lock. */
export const SQLITE_LOCK_WAIT_MS = 250;
export const LONG_WRITE_LOCK_WAIT_MS = 30 * SECOND;
export const POSTGRES_CONNECT_MS = 5 * SECOND;
export const POSTGRES_QUERY_MS = 30 * SECOND;
/** How long a frozen replica can hold up the others' writes. */
export const POSTGRES_IDLE_WRITE_MS = 10 * SECOND;
/** Longer than that, and shorter than a client waits, so that it hears the cause. */
export const POSTGRES_LOCK_WAIT_MS = 12 * SECOND;

/** A TLS certificate chain, or its key. */
export const MAX_PEM_BYTES = 256 * KIB;
