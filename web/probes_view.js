// A compilation's blocks, with the edges to count or with their counts.

import { clipped, el, footnote, link, sentence, set, warningList } from './dom.js';
import { capitalised } from './format.js';
import { RowList } from './list.js';
import { labelOf, placeOf } from './operands.js';
import { codeFragment, navigate, remember, routeNumber } from './route.js';

/**
 * Gives the instructions that have probes their words.
 * @param {Code} code
 * @param {ProbeData} probes
 */
export function markProbes(code, { edges }) {
  /** @type {Map<number, string[]>} */
  const ways = new Map();
  for (const [from, to] of edges) {
    const way = from == null ? 'on entry' : to == null ? 'on exit' : `to ${labelOf(code.instructions[to]) || placeOf(code, to)}`;
    const instruction = from ?? to ?? 0;
    ways.set(instruction, [...(ways.get(instruction) ?? []), way]);
  }
  for (const [instruction, all] of ways) code.instructions[instruction].probes = `probe ${all.join(', ')}`;
}

/** @param {string} text */
const withProbeFlags = (text) => text.split('[probe]').map((part, index) => [index > 0 && el('span.probe', 'probe'), part]);

/**
 * @param {import('./data.js').Compilation} compilation
 * @param {ProbeData} probes
 * @returns {View}
 */
export function probesView(compilation, { name, subtitle, points, rows: [headings, ...rows], footnote: omitted }) {
  const fragment = (/** @type {{ instruction: number }} */ { instruction }) => `${codeFragment(compilation)}&instruction=${instruction}`;
  /** @type {RowList<ProbeData['rows'][number]>} */
  const list = new RowList({
    name: 'blocks',
    rowHeight: 24,
    header: el('', headings.cells.map((title, column) => el(column === 2 ? '.number' : '', capitalised(title)))),
    draw: (row) => {
      const [block, loop, figure, ending, edges] = row.cells;
      return el(row.dim ? '.dim' : '', el('', set(link(fragment(row), block), { tabindex: -1 })), el('', loop), el('.number', figure), clipped('', ending),
        set(el('.clip', withProbeFlags(edges)), { title: edges }));
    },
    moved: (_, index) => remember({ row: index || null }),
    open: (row) => navigate(fragment(row)),
  });
  const facts = points.map(({ topic, text, warns }) => [el('dt', topic), el(warns ? 'dd.ending' : 'dd', sentence(text))]);
  const title = el('.subject', clipped('h1', name), el('span.dim', subtitle), el('.spacer'), link(`${codeFragment(compilation)}&mode=graph`, 'Flow graph'));
  return {
    element: el('.view', warningList(compilation.owner.profile.data.warnings), title, el('.outline', el('dl.facts', facts)), list.element, omitted && footnote(`${omitted}.`)),
    title: name,
    keys: list.keys('see it in the assembly'),
    shown: () => {
      list.setRows(rows);
      list.centre(routeNumber('row') ?? 0);
    },
    resized: () => list.drawWindow(),
  };
}
