// Colours, type, the frame of a page, and controls.
export const BASE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f9; --card: #fff; --sunken: #f7f8fb; --line: #e0e3eb; --edge: #858c9e;
  --ink: #171b28; --muted: #565e72; --accent: #3a46c9; --solid: #4350d8;
  --good: #11663a; --good-wash: #e9f8ee; --good-mark: #b2ebc5;
  --bad: #ab1f2d; --bad-wash: #fdeff0; --bad-mark: #f9c4c9;
  --warn: #7d4c00; --warn-wash: #fff5dc; --info: #323db3; --info-wash: #edefff;
  --sans: Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif;
  --mono: "JetBrains Mono", ui-monospace, SFMono-Regular, Menlo, Consolas, monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1017; --card: #151924; --sunken: #1a1f2c; --line: #292f40; --edge: #687189;
    --ink: #e7eaf3; --muted: #a0a8bd; --accent: #a3adff; --solid: #4f5be0;
    --good: #74dba0; --good-wash: #12281f; --good-mark: #1b5637;
    --bad: #ff9ba3; --bad-wash: #301a21; --bad-mark: #70262f;
    --warn: #f2c669; --warn-wash: #2e2614; --info: #b0b8ff; --info-wash: #212750;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 var(--sans); }
main { max-width: 1280px; margin: 0 auto; padding: 28px 32px 64px; }
h1 { margin: 0; font-size: 24px; line-height: 1.3; font-weight: 650; letter-spacing: -0.02em; }
h2 { margin: 28px 0 10px; font-size: 15px; font-weight: 600; }
p, dl, dd, ul { margin: 0; }
ul { padding: 0; list-style: none; }
a { color: var(--accent); text-underline-offset: 2px; }
bdi { overflow-wrap: anywhere; font-variant-ligatures: none; }
code, .digest { font: 12.5px/1.6 var(--mono); }
time, .count { white-space: nowrap; }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.muted, dt { color: var(--muted); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.warn { --tone: var(--warn); --wash: var(--warn-wash); }
.info { --tone: var(--info); --wash: var(--info-wash); }
.plain { --tone: var(--muted); --wash: var(--page); }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; overflow: hidden; }
.badge {
  display: inline-block; padding: 1px 9px; border-radius: 99px; background: var(--wash); color: var(--tone);
  font: 550 12px/20px var(--sans); letter-spacing: 0; white-space: nowrap; vertical-align: middle;
}
.notice { margin-bottom: 20px; padding: 10px 14px; border-radius: 8px; background: var(--wash); color: var(--tone); }
.unseen { padding: 0 2px; border-radius: 3px; background: #b3202f; color: #fff; font: 600 11px var(--mono); }
.slot { border-radius: 3px; background: var(--info-wash); color: var(--info); }
.command {
  display: block; padding: 10px 12px; border: 1px solid var(--line); border-radius: 8px;
  background: var(--sunken); color: var(--ink); user-select: all;
}
.command bdi { display: inline-block; max-width: 100%; vertical-align: top; }

.top {
  display: flex; flex-wrap: wrap; align-items: center; gap: 0 28px;
  padding: 0 max(32px, 50% - 608px); background: var(--card); border-bottom: 1px solid var(--line);
}
.brand { display: inline-flex; align-items: center; gap: 7px; font-size: 16px; font-weight: 650; letter-spacing: -0.02em; }
.brand svg { width: 24px; fill: var(--solid); }
.brand path + path { fill: none; stroke: #fff; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.top nav { display: flex; gap: 24px; }
.top nav a { padding: 17px 0; color: var(--muted); font-weight: 500; text-decoration: none; }
.top nav a:hover, .top nav [aria-current] { color: var(--ink); }
.top nav [aria-current] { box-shadow: inset 0 -2px var(--accent); }
.viewer { display: flex; align-items: center; gap: 14px; margin-left: auto; font-size: 13px; }
.mode { padding: 2px 10px; border: 1px solid var(--line); border-radius: 99px; color: var(--muted); font-size: 12px; }
.mode.local { border-color: transparent; background: var(--info-wash); color: var(--info); font-weight: 550; }
.heading { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 12px 24px; margin-bottom: 20px; }
.heading p { margin-top: 3px; overflow-wrap: anywhere; }
.heading h1 a { color: inherit; font-weight: inherit; margin-right: 4px; }
.actions { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }

button, .button, input, select {
  min-height: 36px; padding: 7px 12px; border: 1px solid var(--edge); border-radius: 8px;
  background: var(--card); color: var(--ink); font: inherit; line-height: 20px;
}
::placeholder { color: var(--muted); }
button, .button {
  display: inline-block; padding-inline: 14px; border-color: var(--line); font-weight: 550;
  text-align: center; text-decoration: none; white-space: nowrap; cursor: pointer;
}
button:hover, .button:hover { border-color: var(--edge); }
.primary { border-color: transparent; background: var(--solid); color: #fff; }
.danger { border-color: var(--bad); color: var(--bad); }
.quiet { padding: 0; border: 0; background: none; color: var(--accent); }
input[type=checkbox] { flex: none; width: 16px; min-height: 0; height: 16px; margin: 0; accent-color: var(--solid); }
.field { display: grid; gap: 4px; font-size: 13px; font-weight: 500; }
.field > * { width: 100%; font-size: 14px; font-weight: 400; }

.alone { display: grid; gap: 20px; max-width: 440px; padding: 14vh 16px 32px; }
.alone .brand { justify-self: center; font-size: 20px; }
.alone .brand svg { width: 30px; }
.alone .card, .alone form { display: grid; gap: 14px; }
.alone .card { padding: 28px; }
.alone h1 { font-size: 20px; }
.alone .button { white-space: normal; }
.alone .notice { margin: 0; }

@media (max-width: 860px) {
  main { padding: 20px 14px 48px; }
  .top { padding: 6px 14px 0; gap: 0 12px; }
  .top nav { order: 1; width: 100%; }
  .top nav a { padding: 10px 0; }
  .who, .mode:not(.local) { display: none; }
  .viewer { gap: 8px; }
}
@media (max-width: 480px) { .mode { display: none; } }
`;
