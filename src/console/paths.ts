// Links are relative to the page's <base>, and never start with text that someone else chose.
const segment = encodeURIComponent;

export type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search === '' ? path : `${path}?${search}`;
}

export function serverPath(server: string): string {
  return `servers/${segment(server)}`;
}

export function reviewPath({ server, digest }: { server: string; digest: string }): string {
  return `requests/${segment(server)}/${segment(digest).replace('%3A', ':')}`;
}
