export const STYLE = `
:root { color-scheme: light; }
body { font: 14px/1.45 system-ui, sans-serif; color: #1a1d21; background: #fff; max-width: 70rem; margin: 2rem auto; padding: 0 1.5rem; }
h1 { font-size: 1.7rem; margin: 0 0 .75rem; }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .5rem; padding-bottom: .25rem; border-bottom: 2px solid #1a1d21; }
h3 { font-size: 1.2em; margin: 0 0 .5rem; }
h4 { font-size: 1em; margin: .8rem 0 .2rem; }
h2, h3, h4, .field, thead { break-after: avoid; }
p { margin: .4rem 0; }
a { color: #0b4f9e; }
.muted, dt, th { color: #50575f; }
code, .row { font: .86em/1.45 ui-monospace, monospace; }
bdi, code, dd { overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #d8dce0; }
th { font-size: .85em; }
td bdi { display: inline-block; min-width: 7em; }
.name { display: inline-block; width: max-content; max-width: 11em; overflow-wrap: anywhere; }
time, td code, td a { white-space: nowrap; }
tr, dl, .row { break-inside: avoid; }
dl { display: grid; grid-template-columns: 7rem minmax(0, 1fr); gap: .15rem 1rem; margin: 0; }
dd { margin: 0; white-space: pre-wrap; }
article { margin: 1.2rem 0; padding: .1rem 0 .1rem 1rem; border-left: 4px solid #1a7f37; }
article.rejection { border-color: #9a6700; }
article.revocation { border-color: #b42318; }
.warning { color: #a3200f; font-weight: 600; }
.field { margin: .3rem 0 0; color: #50575f; }
.row { white-space: pre-wrap; overflow-wrap: anywhere; padding-left: 1.4em; text-indent: -1.2em; }
.added { background: #e6f6ea; }
.removed { background: #fdebe9; }
ins, del { font-weight: 700; }
@page { margin: 16mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif; } }
@media print {
  body { font-size: 9pt; margin: 0; padding: 0; max-width: none; print-color-adjust: exact; }
  a { color: inherit; text-decoration: none; }
}
`;
