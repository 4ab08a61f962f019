// Tables, with their tabs, search and pages.
export const LISTS = `
.toolbar { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 10px; margin-bottom: 12px; }
.toolbar form { display: flex; flex: 0 1 380px; gap: 8px; }
.toolbar input { flex: 1; min-width: 0; text-overflow: ellipsis; }
.tabs { display: flex; flex-wrap: wrap; gap: 2px; }
.tabs a { padding: 7px 12px; border-radius: 8px; color: var(--muted); font-weight: 500; text-decoration: none; }
.tabs a:hover { color: var(--ink); }
.tabs a[aria-current] { background: var(--info-wash); color: var(--info); }
.list { width: 100%; border-collapse: collapse; }
.list th { padding: 9px min(16px, 1vw); background: var(--sunken); color: var(--muted); font-size: 12px; font-weight: 550; text-align: left; }
.list td { padding: 12px min(16px, 1vw); border-top: 1px solid var(--line); }
.list tbody tr:hover { background: var(--sunken); }
.list a, .heading h1 a { text-decoration: none; }
.list a:hover, .heading h1 a:hover { text-decoration: underline; }
.name { font-weight: 600; }
.name > bdi:has(+ .digest) { margin-right: 6px; }
.name > .digest { color: var(--muted); }
.empty { display: grid; justify-items: center; gap: 10px; padding: 28px 16px; color: var(--muted); text-align: center; }
.empty h2 { margin: 0; color: var(--ink); }
.pager { display: flex; flex-wrap: wrap; align-items: center; justify-content: flex-end; gap: 10px; margin-top: 14px; }
.quorum { display: inline-flex; flex-wrap: wrap; align-items: center; gap: 0 8px; }
.pips { display: inline-flex; gap: 3px; }
.pips i { width: 10px; height: 10px; border: 1.5px solid var(--edge); border-radius: 50%; }
.pips .on { border-color: var(--good); background: var(--good); }
.checkpoint { display: flex; flex-wrap: wrap; gap: 10px 48px; margin-bottom: 20px; padding: 12px 16px; }
.checkpoint dt { font-size: 12px; }

/* A name breaks within a word only when it is too long for its share of the row. */
@media (min-width: 1001px) {
  .card:has(> .list) { overflow-x: auto; }
  .list td:not([data-name=Reason], [data-name=Terms]) bdi {
    display: inline-block; max-width: min(22em, 24vw - 90px); overflow-wrap: break-word;
  }
}
@media (max-width: 1000px) {
  .toolbar form { flex-grow: 1; }
  .tabs a { padding-inline: 7px; font-size: 13px; }
  .list thead { display: none; }
  .list tr { display: block; padding: 10px 14px; }
  .list tr + tr { border-top: 1px solid var(--line); }
  .list td { display: grid; grid-template-columns: 80px minmax(0, 1fr); align-items: baseline; padding: 2px 0; border: 0; }
  .list td::before { content: attr(data-name); color: var(--muted); font-size: 12px; }
  .list td:has(> :empty) { display: none; }
}
`;
