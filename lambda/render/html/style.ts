import { html, type Markup } from './markup.ts';

export const STYLE: Markup = html`<style>
:root { --ink: #1c2430; --soft: #566273; --line: #d9dee6; --bar: #7d8fa9; --tone: var(--soft); --wash: #f4f6f9 }
.pass { --tone: #17703f; --wash: #e7f5ec } .warn { --tone: #8f5a00; --wash: #fff4dc }
.fail { --tone: #b5231c; --wash: #fdebe9 } .error { --tone: #6239a8; --wash: #f1ebfb }
* { box-sizing: border-box; print-color-adjust: exact }
body { max-width: 62rem; margin: 0 auto; padding: 1.25rem; color: var(--ink); background: #fff; overflow-wrap: anywhere;
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; font-variant-numeric: tabular-nums }
h1, h2, h3, p, figure { margin: 0 }
h1 { font-size: 1.9rem; line-height: 1.2; color: var(--tone); margin: .2rem 0 .3rem }
h2 { font-size: 1.05rem; margin: 1.5rem 0 .5rem } h3 { font-size: .95rem }
header { background: var(--wash); border-left: 8px solid var(--tone); border-radius: 6px; padding: 1rem 1.25rem }
.lead { font-size: 1.1rem } .soft { color: var(--soft); font-size: .85rem }
.remark { margin-top: .5rem }
.checks { display: grid; gap: .75rem; grid-template-columns: repeat(auto-fit, minmax(17rem, 1fr)) }
.charts { display: flex; gap: .75rem; flex-wrap: wrap } .charts figure { flex: var(--stages) 1 calc(var(--stages) * (var(--characters) + 1) * 1ch + 2rem) }
.check, figure { border: 1px solid var(--line); border-radius: 6px; padding: .8rem 1rem; break-inside: avoid }
.check-head { display: flex; justify-content: space-between; align-items: baseline; gap: .5rem }
.badge { color: var(--tone); background: var(--wash); border-radius: 1rem; padding: .1rem .6rem; font-weight: 600;
  font-size: .8rem; white-space: nowrap }
.value { font-size: 1.7rem; font-weight: 700; color: var(--tone); display: block }
.gauge { position: relative; height: 10px; margin: .5rem 0 1.6rem; border-radius: 5px; background: #f3cfcb }
.gauge > * { position: absolute }
.allowed { height: 100%; background: #b9e0c7 }
.tick { top: 13px; transform: translateX(-50%); font-size: .72rem; color: var(--soft); white-space: nowrap }
.needle { top: -3px; width: 16px; height: 16px; margin-left: -8px; border: 2px solid #fff; border-radius: 50%; background: var(--tone) }
figcaption { font-weight: 600; margin-bottom: .6rem }
.stages { display: grid; grid-template-columns: repeat(var(--stages), minmax(0, 1fr)); text-align: center; font-size: .85rem }
.stages b { display: block }
.plot { position: relative; height: 7.5rem; margin-bottom: .35rem }
.plot > div { position: absolute; left: 0; right: 0; width: 56%; max-width: 5rem; margin: 0 auto; background: var(--bar) }
.plot > .over { background: var(--tone); min-height: 2px }
.plot > .under { background: var(--wash); border: 1px dashed var(--tone) }
.plot > .axis { width: 100%; max-width: none; border-bottom: 1px solid var(--soft) }
.gap { color: var(--tone); font-weight: 600 }
details { margin-top: 1.5rem; font-size: .85rem } summary { cursor: pointer; font-weight: 600 } details h3 { margin: 1rem 0 .3rem }
pre { background: #f4f6f9; padding: .6rem; border-radius: 4px; white-space: pre-wrap; margin: .3rem 0; font-size: .78rem }
table { border-collapse: collapse } th, td { text-align: left; padding: .15rem 1rem .15rem 0; border-bottom: 1px solid var(--line) }
@media (max-width: 32rem) { body { padding: .6rem } h1 { font-size: 1.5rem } figure { padding: .7rem .3rem }
  figcaption { padding-left: .7rem } .stages, .stages .soft { font-size: .7rem } }
</style>`;
