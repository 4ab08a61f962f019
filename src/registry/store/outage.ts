import { Failure } from '../failure.js';

const RETRY_SECONDS = 2;

// SQLite's result codes, PostgreSQL's SQLSTATEs, Node's socket errors, and the driver's own words.
const CAUSES: [RegExp, string][] = [
  [/^(SQLITE_FULL|53100)$/, "The database's disk is full. Free some space: service resumes by itself."],
  [
    /^(SQLITE_(BUSY|LOCKED).*|55P03|40P01)$/,
    'Another process has locked the database. Service resumes when it lets go.',
  ],
  [
    /^(SQLITE_(IOERR|CANTOPEN|READONLY).*|58030)$/,
    "The database's file cannot be written or read. Check its disk and its permissions.",
  ],
  [
    /^SQLITE_(NOTADB|CORRUPT.*)$/,
    "The database's file is damaged, or is not a database. Restore it from a backup.",
  ],
  [/^(25006|0A000)$/, 'The database is read-only. Connect to the PostgreSQL primary.'],
  [
    /^(28...|3D000|42501)$/,
    "PostgreSQL refused the user, the password or the database's name. Check the database URL and the user's rights.",
  ],
  [
    /^(08...|53...|57...|25P03|E(CONN\w+|PIPE|TIMEDOUT|HOSTUNREACH|NETUNREACH|NOTFOUND|AI_AGAIN))$|^Connection terminated|not queryable$|^Query read timeout|^timeout exceeded/,
    'The database cannot be reached. Check that it runs: service resumes by itself.',
  ],
];

/** Puts a database's trouble in words that hold nothing from the URL or the query. */
export function outageOf(error: unknown): Failure | undefined {
  if (!(error instanceof Error) || error instanceof Failure) return undefined;
  const { code = error.message } = error as NodeJS.ErrnoException;
  const cause = CAUSES.find(([pattern]) => pattern.test(code));
  return cause && new Failure(503, 'unavailable', cause[1], RETRY_SECONDS);
}
