import type { ComponentChild, ComponentChildren, VNode } from 'preact';
import { MAX_SEARCH_LENGTH } from '../limits.js';
import { withQuery, type Query } from '../paths.js';

export interface Address {
  path: string;
  query: Query;
}

interface ToolbarProps extends Address {
  searchFor: string;
  /** The parameter that the tabs set, and each tab's name and value. */
  tabs?: { parameter: string; options: [name: string, value: string | undefined][] };
}

export function Toolbar({ path, query, searchFor, tabs }: ToolbarProps): VNode {
  const chosen = tabs && query[tabs.parameter];
  return (
    <div class="toolbar">
      {tabs && (
        <nav class="tabs" aria-label="Views">
          {tabs.options.map(([name, value]) => (
            <a
              href={withQuery(path, { [tabs.parameter]: value, search: query.search })}
              aria-current={value === chosen ? 'true' : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
      )}
      <form role="search" action={path}>
        {chosen !== undefined && <input type="hidden" name={tabs?.parameter} value={chosen} />}
        <input
          type="search"
          name="search"
          value={query.search}
          maxLength={MAX_SEARCH_LENGTH}
          aria-label={`Search by ${searchFor}`}
          placeholder={`Search by ${searchFor}`}
        />
        <button>Search</button>
      </form>
    </div>
  );
}

interface TableProps<Row> {
  rows: Row[];
  columns: Record<string, ((row: Row) => ComponentChild) | false>;
  /** Stands in for a table with no rows. */
  children: ComponentChildren;
}

/** On a narrow screen each row becomes a card, whose cells are named by `data-name`. */
export function Table<Row>({ rows, columns, children }: TableProps<Row>): VNode {
  if (rows.length === 0) return <div class="card empty">{children}</div>;
  const shown = Object.entries(columns).flatMap(([name, cell]) => (cell ? [{ name, cell }] : []));
  return (
    <div class="card">
      <table class="list">
        <thead>
          <tr>
            {shown.map(({ name }) => (
              <th scope="col">{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {shown.map(({ name, cell }) => (
                <td data-name={name}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Pager({ path, query, next }: Address & { next: string | null }): VNode | null {
  if (next === null && query.cursor === undefined) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {query.cursor !== undefined && (
        <a class="button" href={withQuery(path, { ...query, cursor: undefined })}>
          First page
        </a>
      )}
      {next !== null && (
        <a class="button" rel="next" href={withQuery(path, { ...query, cursor: next })}>
          Next page
        </a>
      )}
    </nav>
  );
}
