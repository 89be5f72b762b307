// Two profiles' functions in one table: whose share moved, and whose code changed.

import { clipped, el, footnote, link, qualifiedName, sentence, set, toggle, warningList } from './dom.js';
import { eventColumns } from './events.js';
import { capitalised, clamp, counted, formatCount, formatPercent, formatSigned, maxOf, withArrows } from './format.js';
import { diffFragment, redrawWith, routeText } from './route.js';
import { describeRun } from './run_view.js';
import { Table } from './table.js';

/** @typedef {DiffFunction & { id: number, change: number }} Change */

// A smaller change of share, in points, never gets the longest bar.
const MIN_FULL_BAR = 5;

/**
 * @param {Change} row
 * @param {number} full
 */
function changeCell({ change, notable }, full) {
  const way = change > 0 ? 'grew' : 'shrank';
  const bar = set(el(`span.swing.${way}`), { '--fill': clamp(Math.abs(change) / full, 0, 1) });
  return Math.abs(change) >= 0.05 && [bar, el(notable ? `b.points.${way}` : 'span.points.dim', formatSigned(change))];
}

/** @param {Change} row */
function sizeText({ sides }) {
  const sizes = sides.flatMap((side) => side?.[3] ?? []);
  return [...new Set(sizes)].map((size) => formatCount(size)).join(' → ');
}

/**
 * @param {Change[]} rows
 * @param {string[]} events
 * @returns {Column<Change>[]}
 */
function changeColumns(rows, events) {
  const full = Math.max(maxOf(rows, (row) => Math.abs(row.change)), MIN_FULL_BAR);
  /** @type {Column<Change>[]} */
  const shares = ['Base', 'New'].map((title, side) => ({
    key: title.toLowerCase(), title, width: '52px', numeric: true, hint: 'Its share of that profile',
    value: (row) => row.sides[side]?.[2] ?? null,
    cell: ({ sides: { [side]: own } }) => (own ? set(el('span', formatPercent(own[2])), { title: counted(own[1], 'sample') }) : el('span.dim', '–')),
  }));
  return [
    ...shares,
    {
      key: 'change', title: 'Points', width: '130px', numeric: true, hint: 'The change of share; bold where sampling alone would not explain it',
      value: (row) => row.change,
      cell: (row) => changeCell(row, full),
    },
    ...['Base', 'New'].flatMap((title, side) =>
      eventColumns(events.map((name) => `${title} ${name}`), (/** @type {Change} */ row) => row.sides[side]?.[4])),
    {
      key: 'name', title: 'Function', width: 'minmax(160px, 2fr)',
      value: (row) => row.name,
      cell: (row) => set(link(diffFragment(row.id), qualifiedName(withArrows(row.name))), { class: 'clip function', title: row.name, tabindex: -1 }),
    },
    {
      key: 'code', title: 'Code', width: 'minmax(200px, 3fr)',
      value: (row) => `${row.changed ? 0 : 1} ${row.status}`,
      cell: (row) => [
        set(el(row.changed ? 'span.flag' : 'span.dim', withArrows(row.status)), { title: row.why_not_compared }),
        row.headline && clipped('span', withArrows(row.headline)),
      ],
    },
    {
      key: 'size', title: 'Bytes', width: '110px', numeric: true, hint: 'The size of the code that was compared',
      value: (row) => (row.sides[1] ?? row.sides[0])?.[3] ?? null,
      cell: (row) => sizeText(row),
    },
  ];
}

/**
 * @param {import('./data.js').Page} page
 * @param {DiffData} diff
 * @returns {View}
 */
export function changesView({ profiles }, diff) {
  const all = diff.functions.map((row, id) => ({ ...row, id, change: (row.sides[1]?.[2] ?? 0) - (row.sides[0]?.[2] ?? 0) }));
  const onlyChanged = routeText('only') === 'changed';
  const narrow = () => redrawWith({ only: onlyChanged ? null : 'changed', row: null });
  const table = new Table({
    noun: 'function',
    rows: onlyChanged ? all.filter((row) => row.changed) : all,
    columns: changeColumns(all, profiles[0].data.other_events),
    searchText: (row) => `${row.name} ${row.status}`,
    fragment: (row) => diffFragment(row.id),
  });
  const sides = profiles.map(({ data, side }) => [el('dt', side ? 'new' : 'base'), el('dd', el('code', data.name), el('span.dim', `  ${describeRun(data)}`))]);
  const omitted = diff.function_count - all.length;
  const view = table.view({
    opening: 'open its diff',
    above: [warningList(diff.warnings), el('.lead', el('dl.facts', sides), el('p.dim', sentence(capitalised(diff.verdict))))],
    tools: toggle('Changed code only', 'List only the functions whose code changed (c)', onlyChanged, narrow),
    below: footnote(`${diff.totals}.`, omitted > 0 && ` Left out of the table: the coldest ${counted(omitted, 'function')}.`),
  });
  view.keys?.push({ keys: ['c'], help: 'changed code only, or all', run: narrow });
  return view;
}
