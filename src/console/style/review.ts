// The diff, the facts beside it, and the forms under it.
import { MAX_OUTLINE_DEPTH } from '../../snapshot/diff/limits.js';

const DEPTHS = Array.from(
  { length: MAX_OUTLINE_DEPTH + 1 },
  (_, index) => `.depth${index + 1} { margin-left: min(${16 * (index + 1)}px, ${2.5 * (index + 1)}vw); }`,
);

export const REVIEW = `
.review { display: grid; grid-template-columns: minmax(0, 1fr) 320px; align-items: start; gap: 24px; }
.side, .standing, .changes { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; }
.side { order: 1; }
.changes > .pager, .changes > .revoke { margin: 0; }
.summary { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 8px; }
.summary h2 { margin: 0; }
.panel { display: grid; gap: 10px; padding: 14px 16px; font-size: 13px; }
.panel h2 { margin: 0; font-size: 14px; }
.facts { display: grid; gap: 5px; }
.facts + .facts { padding-top: 10px; border-top: 1px solid var(--line); }
.facts > div { display: grid; grid-template-columns: 72px minmax(0, 1fr); align-items: baseline; }
.entries { display: grid; gap: 6px; font: 12px/1.6 var(--mono); }
.finding { padding-left: 10px; border-left: 3px solid var(--tone); }
.finding strong { color: var(--tone); font-weight: 600; }
.finding p { color: var(--muted); font-size: 12.5px; }
.finding code { font-size: 12px; }

.change header { display: flex; flex-wrap: wrap; align-items: center; gap: 2px 10px; padding: 11px 14px; }
.change h3, .change h3 code { margin: 0; font-size: 14px; font-weight: 600; }
.change header .muted { font-size: 13px; }
.subjects { display: flex; flex-wrap: wrap; gap: 4px; padding: 0 14px 12px; }
.subjects li { padding: 0 6px; border: 1px solid var(--line); border-radius: 5px; color: var(--muted); font: 11.5px/20px var(--mono); }
.path, .row { font: 12.5px/21px var(--mono); }
.path { padding: 4px 14px; border-top: 1px solid var(--line); background: var(--sunken); color: var(--muted); }
.row { display: grid; grid-template-columns: 32px minmax(0, 1fr); padding-right: 14px; white-space: pre-wrap; white-space: break-spaces; overflow: hidden; }
.plus { --tone: var(--good); background: var(--good-wash); }
.minus { --tone: var(--bad); background: var(--bad-wash); }
.same { --tone: var(--muted); color: var(--muted); }
.sign { color: var(--tone); font-weight: 700; text-align: center; user-select: none; }
.key { color: var(--muted); }
.text { min-height: 21px; padding-left: 8px; border-left: 2px solid var(--edge); }
ins, del { border-radius: 3px; background: var(--good-mark); text-decoration: none; }
del { background: var(--bad-mark); }
@media (forced-colors: active) { ins, del, .unseen { outline: 1px solid; } }
${DEPTHS.join('\n')}
.fold summary { padding: 4px 14px; color: var(--muted); font-size: 12.5px; }
.label { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 8px; padding: 7px 14px 7px 11px; border-left: 3px solid var(--tone); }
.label strong { color: var(--tone); font-size: 13px; font-weight: 600; }
.label code { padding: 0 6px; border-radius: 5px; background: var(--wash); font-size: 12px; }

.decide { display: grid; gap: 12px; padding: 16px; border-top: 3px solid var(--solid); }
.decide h2 { margin: 0; }
.decision { display: grid; gap: 12px; }
/* A form that is already filled in must not take a click that was meant for the page before. */
.delayed { animation: delay 1s step-end; }
@keyframes delay { from, to { pointer-events: none; } }
.decision summary { font-weight: 550; }
.decision details > :not(summary) { margin-top: 10px; }
.fields { display: flex; flex-wrap: wrap; align-items: end; gap: 10px; }
.fields .field { flex: 1 1 130px; }
.fields .grow { flex: 4 1 260px; }
.ticks { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(240px, 100%), 1fr)); gap: 0 16px; }
.ticks label { display: flex; align-items: center; gap: 8px; min-height: 28px; font: 12px var(--mono); }
.revoke { margin-top: 12px; padding: 12px 16px; }
.revoke summary { color: var(--bad); font-weight: 550; }
.revoke > :not(summary) { margin-top: 10px; }

@media (max-width: 1000px) {
  .review { display: flex; flex-direction: column; align-items: stretch; gap: 14px; }
  .side { display: contents; }
  .standing { order: 1; }
  .row { grid-template-columns: 24px minmax(0, 1fr); padding-right: 8px; }
}
`;
