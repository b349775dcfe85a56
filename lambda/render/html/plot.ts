import { html, type Markup } from './markup.ts';

/** One bar from zero, on the scale of its neighbours. What it has beyond its reference is filled; what it lacks, outlined. */
export function plot(figure: number, reference: number, neighbours: number[]): Markup {
  const [lowest, highest] = [Math.min(0, ...neighbours), Math.max(0, ...neighbours)];
  const share = (length: number): string => `${((length / (highest - lowest || 1)) * 100).toFixed(1)}%`;
  const segment = (kind: string, from: number, to: number): Markup =>
    html`<div class="${kind}" style="bottom:${share(Math.min(from, to) - lowest)};height:${share(Math.abs(to - from))}"></div>`;

  const opposed = figure * reference < 0;
  const shared = opposed ? 0 : Math.abs(figure) < Math.abs(reference) ? figure : reference;
  return html`<div class="plot" aria-hidden="true">
    ${segment('shared', 0, shared)}
    ${figure !== shared && segment('over', shared, figure)}
    ${!opposed && reference !== shared && segment('under', shared, reference)}
    ${segment('axis', 0, 0)}
  </div>`;
}
