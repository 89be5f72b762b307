// The table of functions.

import { clipped, el, footnote, link, qualifiedName, set, toggle, warningList } from './dom.js';
import { eventColumns } from './events.js';
import { counted, formatCount, formatPercent, inlinedShare, maxOf, meter, percentOf, sumOf } from './format.js';
import { codeFragment, fragmentWith, navigate, routeText } from './route.js';
import { Table } from './table.js';
import { tierBadge, tierClass } from './tiers.js';
import { readWritten } from './written.js';

/** @typedef {import('./data.js').ProfiledFunction} Subject */

const STRIP_PARTS = 24;

/**
 * A function's name and signature, leading to one of its compilations.
 * @param {import('./data.js').Compilation} compilation
 */
export function functionLink(compilation, fragment = codeFragment(compilation)) {
  const { name, signature } = compilation.owner;
  const anchor = link(fragment, qualifiedName(name), signature && el('span.signature.clip.dim', signature));
  return set(anchor, { class: 'clip function', title: name + (signature ?? ''), tabindex: -1 });
}

/**
 * Its compilations in load order, each as wide as its share.
 * @param {Subject} subject
 */
function compilationStrip({ compilations }) {
  if (compilations.length < 2) return null;
  const shown = [...compilations].sort((a, b) => (b.percent ?? 0) - (a.percent ?? 0)).slice(0, STRIP_PARTS);
  const parts = shown.sort((a, b) => a.index - b.index).map((one) =>
    set(link(codeFragment(one)), {
      class: tierClass(one.tier),
      title: `${one.index}: ${one.tier ?? 'no tier'}, ${formatPercent(one.share)}${one.ending ? `; ${one.ending}` : ''}`,
      tabindex: -1,
      '--share': one.share ?? 1,
    }));
  return [el('span.strip', parts), el('span.strip-count', formatCount(compilations.length))];
}

/** @type {Column<{ percent: number | null, cost?: string | null }>} */
const costColumn = {
  key: 'cost', title: 'ns/op', width: '110px', numeric: true, hint: 'Time per operation of the benchmark; after +, on other threads',
  value: (row) => row.percent,
  cell: (row) => row.cost,
};

/**
 * @param {import('./data.js').Profile} profile
 * @returns {Column<Subject>[]}
 */
function functionColumns(profile) {
  const hottest = maxOf(profile.listed, (row) => row.percent);
  /** @type {(Column<Subject> | false)[]} */
  const columns = [
    {
      key: 'self', title: 'Self', width: '112px', numeric: true, hint: 'Time in the function itself',
      value: (row) => row.percent,
      cell: (row) => meter(formatPercent(row.percent), row.percent, hottest),
    },
    profile.listed.some((row) => row.cost) && costColumn,
    profile.data.has_stacks && {
      key: 'total', title: 'Total', width: '64px', numeric: true, hint: 'Time in the function and all that it calls',
      value: (row) => row.totalPercent,
      cell: (row) => formatPercent(row.totalPercent),
    },
    { key: 'samples', title: 'Samples', width: '80px', numeric: true, value: (row) => row.samples },
    ...eventColumns(profile.data.other_events, (/** @type {Subject} */ row) => row.events),
    {
      key: 'name', title: 'Function', width: 'minmax(180px, 3fr)',
      value: (row) => row.name,
      cell: (row) => [
        functionLink(row.hottest),
        row.repeatedDeoptimizations > 0 && el('span.flag', `deoptimised ${row.repeatedDeoptimizations} times`),
      ],
    },
    { key: 'tier', title: 'Hottest tier', width: '170px', value: (row) => row.hottest.tier, cell: (row) => row.hottest.tier && tierBadge(row.hottest.tier) },
    { key: 'compilations', title: 'Compilations', width: '140px', numeric: true, value: (row) => row.compilations.length, cell: compilationStrip },
    {
      key: 'where', title: 'Where', width: 'minmax(100px, 1fr)',
      value: (row) => row.place,
      cell: (row) => set(clipped('span.dim', row.place), { title: row.module }),
    },
  ];
  return columns.filter((column) => !!column);
}

/**
 * What of a profile is not in the page, as sentences.
 * @param {import('./data.js').Profile} profile
 */
export function omissionsOf({ data, listed, functions }) {
  const sentences = [];
  const shareOf = (/** @type {number} */ percent) => (data.samples ? `, with ${formatPercent(Math.max(percent, 0))} of the samples` : '');
  if (data.listed < data.function_count) {
    const rest = 100 - sumOf(listed, (row) => row.percent);
    sentences.push(`Left out of the table: ${counted(data.function_count - data.listed, 'function')}${shareOf(rest)}.`);
  }
  const withCode = functions.filter((row) => row.compilations.some((one) => one.hasCode));
  if (withCode.length < data.function_count) {
    const covered = sumOf(withCode.flatMap((row) => row.compilations), (one) => (one.hasCode ? one.percent : 0));
    sentences.push(
      `This page holds the assembly of ${counted(withCode.length, 'function')}${shareOf(covered)}, ` +
        `and leaves out that of ${formatCount(data.function_count - withCode.length)} more.`);
  }
  return sentences;
}

/** @param {string | null} by */
const groupingFragment = (by) => fragmentWith({ by, row: null, sort: null });

/** @param {{ percent: number | null }[]} rows */
const shareOfRows = (rows) => `, with ${formatPercent(sumOf(rows, (row) => row.percent))} of the samples`;

/** @param {{ name: string, signature: string | null, place: string | null }} row */
const functionText = ({ name, signature, place }) => `${name}${signature ?? ''} ${place ?? ''}`;

/**
 * @param {import('./written.js').Written} written
 * @param {boolean} byTotal
 */
function compiledTable({ profile, functions }, byTotal) {
  const inlinedOnes = functions.filter((row) => row.holders.length);
  return new Table({
    noun: 'function',
    rows: profile.listed,
    columns: functionColumns(profile),
    sort: byTotal ? 'total' : 'self',
    searchText: (row) => `${functionText(row)} ${row.hottest.tier ?? ''}`,
    fragment: (row) => codeFragment(row.hottest),
    describe: (rows, matches) => {
      const inlined = inlinedOnes.filter((row) => matches(functionText(row))).length;
      return [!!profile.data.samples && shareOfRows(rows), inlined > 0 && ['; ', link(groupingFragment('source'), `${formatCount(inlined)} found inlined`)]];
    },
  });
}

/**
 * What `report --by source` prints.
 * @param {import('./written.js').Written} written
 */
function writtenTable({ profile, functions }) {
  const hottest = maxOf(functions, (row) => row.percent);
  /** @type {(Column<import('./written.js').WrittenFunction> | false)[]} */
  const columns = [
    {
      key: 'self', title: 'Self', width: '112px', numeric: true, hint: 'Time in the function itself, wherever it was inlined',
      value: (row) => row.percent,
      cell: (row) => meter(formatPercent(row.percent), row.percent, hottest),
    },
    functions.some((row) => row.cost) && costColumn,
    profile.data.has_stacks && {
      key: 'total', title: 'Total', width: '64px', numeric: true, hint: 'Time in the function and all that it calls',
      value: (row) => row.totalPercent,
      cell: (row) => formatPercent(row.totalPercent),
    },
    { key: 'samples', title: 'Samples', width: '80px', numeric: true, value: (row) => row.samples },
    { key: 'name', title: 'Function', width: 'minmax(180px, 3fr)', value: (row) => row.name, cell: (row) => row.link(row.codeFragment) },
    { key: 'inlined', title: 'Inlined', width: '110px', numeric: true, hint: 'How much of its own time it ran inlined', value: (row) => row.inlinedPercent, cell: (row) => inlinedShare(row.inlinedPercent) },
    { key: 'where', title: 'Where', width: 'minmax(100px, 1fr)', value: (row) => row.place },
  ];
  return new Table({
    noun: 'function',
    rows: functions,
    columns: columns.filter((column) => !!column),
    sort: 'self',
    searchText: functionText,
    fragment: (row) => row.codeFragment,
    describe: shareOfRows,
  });
}

/** @param {import('./written.js').Written} written */
function writtenNotes({ profile, data: { inlining_unknown: unknown, omitted_functions: omitted } }) {
  return [
    unknown > 0 && `For ${formatPercent(percentOf(unknown, profile.data.weight))} of the run it is unknown what was inlined, so those samples stay with the compiled function.`,
    omitted > 0 && `Left out: the coldest ${counted(omitted, 'function')}.`,
  ].filter(Boolean);
}

/**
 * @param {import('./data.js').Profile} profile
 * @param {import('./data.js').Page} page
 * @returns {Promise<View>}
 */
export async function functionsView(profile, page) {
  const written = await readWritten(profile);
  const hasInlined = written.data.holders.length > 0;
  const asWritten = hasInlined && routeText('by') === 'source';
  const table = asWritten ? writtenTable(written) : compiledTable(written, page.data.by_total);
  const notes = (asWritten ? writtenNotes(written) : omissionsOf(profile)).join(' ');
  const setWritten = (/** @type {boolean} */ on) => navigate(groupingFragment(on ? 'source' : null));
  const view = table.view({
    opening: 'open its assembly',
    above: [warningList(profile.data.warnings), profile.data.benchmarks.map((line) => footnote(line))],
    tools: hasInlined && el('.segments',
      toggle('As compiled', 'Inlined code counts for the function that holds it (i)', !asWritten, () => setWritten(false)),
      toggle('As written', 'An inlined function has its own samples (i)', asWritten, () => setWritten(true))),
    below: notes && footnote(notes),
  });
  const openCalls = () => {
    const subject = written.byId.get(table.list.rows[table.list.cursor]?.id);
    if (subject) navigate(subject.callsFragment);
  };
  if (hasInlined) view.keys?.push({ keys: ['i'], help: 'as compiled, or with inlined functions', run: () => setWritten(!asWritten) });
  if (profile.data.has_stacks) view.keys?.push({ keys: ['c'], help: 'its callers and callees', run: openCalls });
  return view;
}
