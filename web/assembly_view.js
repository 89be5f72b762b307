// One compilation, as a listing or a flow graph, with the way to its function's others.

import { assemblyPanel } from './assembly_panel.js';
import { clipped, el, footnote, notice, set, toggle } from './dom.js';
import { formatCount, formatPercent, formatShare, maxOf, meter, quoted } from './format.js';
import { FlowGraph } from './graph.js';
import { Listing } from './listing.js';
import { markProbes } from './probes_view.js';
import { fragmentWith, navigate, redrawWith, remember, routeNumber, routeText } from './route.js';
import { counterpartOf } from './sides.js';
import { SourcePane } from './source_pane.js';
import { stepper } from './stepper.js';
import { tierBadge } from './tiers.js';
import { readWritten } from './written.js';

/** @typedef {import('./data.js').Compilation} Shown */
/** @typedef {Omit<View, 'element'> & { content: Child, tools?: Child, note?: Child, beside?: HTMLElement, goTo?: (instruction: number) => void }} Body */

const BARE_OFFSETS_SHOWN = 40;

/** @param {Shown} compilation */
const siblingFragment = ({ owner, index }) => fragmentWith({ function: owner.id, compilation: index, instruction: null, offset: null, open: null, search: null, inlined: null });

/**
 * @param {import('./data.js').Profile} profile
 * @param {import('./data.js').Page} page
 */
function routedCompilation(profile, page) {
  const id = routeNumber('function');
  if (id == null) {
    const chosen = page.data.chosen ?? page.data.diff?.functions[0]?.sides[profile.side]?.[0];
    return profile.compilations.get(chosen ?? -1) ?? (profile.functions.find((row) => row.runtime) ?? profile.functions[0])?.hottest;
  }
  const subject = profile.functionsById.get(id);
  return subject?.compilations[(routeNumber('compilation') ?? 0) - 1] ?? subject?.hottest;
}

/** @param {Shown} compilation */
function compilationStepper({ owner: { compilations }, index }) {
  const toward = (/** @type {Shown | undefined} */ other) => other && (() => navigate(siblingFragment(other)));
  return stepper('compilation', `${index} of ${compilations.length}`, [
    [['[', 'ArrowLeft'], toward(compilations[index - 2])],
    [[']', 'ArrowRight'], toward(compilations[index])],
  ]);
}

/**
 * @param {import('./data.js').Page} page
 * @param {import('./data.js').Profile} profile
 * @param {Code} code
 * @returns {Body}
 */
function listingBody(page, profile, code) {
  const listing = new Listing(profile, code, page.data.unfolded);
  const hasSource = (code.unfolded_rows ?? code.rows).some((row) => typeof row !== 'number' && row.kind === 'source');
  const unfold = toggle('Unfold', 'Show cold instructions too (u)', listing.folds.all, () => {
    listing.folds.toggleAll();
    set(unfold, { 'aria-pressed': String(listing.folds.all) });
    listing.refresh();
  });
  const source = toggle('Source', 'Show source lines (s)', listing.showsSource, () => {
    listing.showsSource = !listing.showsSource;
    remember({ source: listing.showsSource ? null : 'off' });
    set(source, { 'aria-pressed': String(listing.showsSource) });
    listing.refresh();
  });
  const hasLines = code.lines.length > 0;
  const isBeside = hasLines && routeText('source') === 'beside';
  const beside = toggle('Side by side', 'Show the source beside the assembly (b)', isBeside, () => redrawWith({ source: isBeside ? null : 'beside' }));
  listing.list.element.classList.toggle('with-source', isBeside);
  const sourceKeys = [
    { keys: ['J'], help: 'next source line', run: () => listing.source.step(1) },
    { keys: ['K'], help: 'previous source line', run: () => listing.source.step(-1) },
  ];
  return {
    content: listing.list.element,
    beside: isBeside ? listing.source.list.element : undefined,
    tools: [listing.status, listing.search.element, hasSource && !isBeside && source, hasLines && beside, code.unfolded_rows && unfold],
    keys: [
      ...listing.keys(),
      { keys: ['u'], help: 'unfold or fold cold code', run: () => unfold.click() },
      { keys: ['s'], help: 'show or hide source', run: () => (isBeside ? beside : source).click() },
      ...(hasLines ? [{ keys: ['b'], help: 'source beside the assembly', run: () => beside.click() }] : []),
      ...(isBeside ? sourceKeys : []),
    ],
    shown: () => listing.start(),
    resized: () => [listing, listing.source].forEach(({ list }) => list.drawWindow()),
    goTo: (instruction) => listing.goTo(instruction),
  };
}

/**
 * @param {import('./data.js').Profile} profile
 * @param {Code} code
 * @returns {Body}
 */
function graphBody(profile, code) {
  const graph = new FlowGraph(profile, code);
  return {
    content: graph.element,
    tools: graph.tools(),
    note: footnote(graph.describe()),
    keys: graph.keys(),
    shown: () => graph.start(),
    goTo: (instruction) => redrawWith({ instruction }),
  };
}

/**
 * @param {Shown} compilation
 * @param {Code | undefined} code
 * @returns {Body}
 */
function codelessBody({ owner, index }, code) {
  if (code?.failure) return { content: el('.prose', notice(code.failure)) };
  if (!code) {
    const command = `jitscope annotate ${quoted(owner.profile.data.name)} -f ${quoted(owner.distinctName)} --compilation ${index}${owner.profile.narrowingOptions}`;
    return { content: el('.prose', notice('This page leaves out the assembly of this compilation, to stay small. To see it:'), el('pre', command)) };
  }
  if (code.lines.length) {
    const pane = new SourcePane(code, { chosen: () => {}, pointed: () => {} });
    const note = footnote('The profile has no instructions for this compilation, as for interpreted code. These are its source lines.');
    return { content: pane.list.element, note, keys: pane.list.keys(''), shown: () => pane.start(), resized: () => pane.list.drawWindow() };
  }
  const names = owner.profile.data.other_events;
  const heatOf = (/** @type {Code['bare_offsets'][0]} */ { percent, events = [] }) => maxOf([percent, ...events], (share) => share);
  const hottest = [...code.bare_offsets].sort((a, b) => heatOf(b) - heatOf(a)).slice(0, BARE_OFFSETS_SHOWN);
  const rows = hottest.sort((a, b) => a.offset - b.offset).map(({ offset, samples, percent, events = [] }) =>
    el('tr', el('td', meter(formatShare(percent), percent, 100)), el('td', formatCount(samples)),
      events.map((share) => el('td', formatShare(share))), el('td', offset.toString(16))));
  const table = rows.length > 0 && el('table.figures', el('tr', ['Share %', 'Samples', ...names, 'Offset'].map((title) => el('th', title))), rows);
  return { content: el('.prose', notice('The profile has no instructions for this compilation.', table && ' These are its hottest offsets.'), table) };
}

/**
 * @param {Shown} compilation
 * @param {Code | undefined} code
 */
function assemblyTitle({ owner, percent }, code) {
  return el('.subject',
    set(el('h1.clip', el('span.name', owner.name), el('span.dim', owner.signature)), { title: owner.name + (owner.signature ?? '') }),
    set(clipped('span.dim', owner.place), { title: owner.module }),
    el('.spacer'),
    el('span.dim.figures', code?.figures ?? `${formatPercent(percent)} of the run`));
}

/**
 * @param {import('./data.js').Profile} profile
 * @param {import('./data.js').Page} page
 * @returns {Promise<View>}
 */
export async function assemblyView(profile, page) {
  const compilation = routedCompilation(profile, page);
  if (!compilation) return { element: el('.view', notice('This page has no such function.')) };
  const stored = await compilation.readCode();
  const code = stored?.failure ? undefined : stored;
  if (code && page.data.probes && page.data.command === 'probes' && code.id === page.data.chosen) markProbes(code, page.data.probes);
  const asGraph = routeText('mode') === 'graph';
  const hasInstructions = !!code?.instructions.length;
  let body = codelessBody(compilation, stored);
  if (code && hasInstructions) body = asGraph ? graphBody(profile, code) : listingBody(page, profile, code);

  const setGraph = (/** @type {boolean} */ on) => navigate(fragmentWith({ mode: on ? 'graph' : null, scale: null }));
  const modes = hasInstructions && el('.segments',
    toggle('Listing', 'Instructions in address order (g)', !asGraph, () => setGraph(false)),
    toggle('Flow graph', 'Blocks and the edges between them (g)', asGraph, () => setGraph(true)));
  const steps = compilationStepper(compilation);
  const share = compilation.share != null && el('span.share-of', el('b', formatPercent(compilation.share)), el('span', ' of the function'));
  const toolbar = el('.toolbar', steps.element, tierBadge(compilation.tier), share, el('.spacer'), body.tools, modes);
  const written = await readWritten(profile);
  const panel = assemblyPanel(compilation, code, written, siblingFragment, (instruction) => body.goTo?.(instruction));
  const subject = written.byId.get(routeNumber('inlined') ?? compilation.owner.id);
  const callKeys = subject && profile.data.has_stacks ? [{ keys: ['c'], help: 'its callers and callees', run: () => navigate(subject.callsFragment) }] : [];
  return {
    ...body,
    element: el('.view', assemblyTitle(compilation, code), toolbar, el('.split', body.beside && el('.view.beside', body.beside), el('.view.code', body.content, body.note), panel)),
    counterpart: (other) => counterpartOf(page, compilation.owner, other),
    title: compilation.owner.name,
    keys: [...steps.keys, ...(body.keys ?? []), ...callKeys, { keys: ['g'], help: 'listing or flow graph', run: () => setGraph(!asGraph) }],
  };
}
