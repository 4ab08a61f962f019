// Building a query costs more than SQLite takes to run it, so those of every append are built once.
import { sql, type Compilable, type CompiledQuery, type QueryResult } from 'kysely';
import { MAX_PREPARED_ARGUMENTS } from '../limits.js';
import type { Db } from './tables.js';

/** Stands for an argument, or for one column of an argument that is a row. */
class Slot {
  constructor(readonly valueIn: (args: unknown[]) => unknown) {}
}

const placeholders = new WeakMap<Db, string>();

/**
 * `build` runs once for each kind of database and number of arguments, with stand-ins. So it may only pass its
 * arguments on as values: it must not compute with them, or choose by them.
 */
export function prepared<Args extends unknown[], Row>(
  build: (db: Db, ...args: Args) => Compilable<Row>,
): (db: Db, ...args: Args) => Promise<QueryResult<Row>> {
  const built = new Map<string, CompiledQuery<Row>>();
  return (db, ...args) => {
    if (args.length > MAX_PREPARED_ARGUMENTS) return db.executeQuery(build(db, ...args));
    const key = `${placeholderOf(db)} ${args.length}`;
    let query = built.get(key);
    if (!query) built.set(key, (query = build(db, ...(args.map(standIn) as Args)).compile()));
    const parameters = query.parameters.map((value) => (value instanceof Slot ? value.valueIn(args) : value));
    return db.executeQuery({ ...query, parameters });
  };
}

function standIn(value: unknown, at: number): Slot | Record<string, Slot> {
  if (value?.constructor !== Object) return new Slot((args) => args[at]);
  return Object.fromEntries(
    Object.keys(value).map((column) => [
      column,
      new Slot((args) => (args[at] as Record<string, unknown>)[column]),
    ]),
  );
}

/** It tells the two dialects apart. */
function placeholderOf(db: Db): string {
  let placeholder = placeholders.get(db);
  if (!placeholder) placeholders.set(db, (placeholder = sql`${0}`.compile(db).sql));
  return placeholder;
}
