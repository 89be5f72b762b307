// One function's callers and callees, as `jitscope calls` prints them.

import { clipped, el, footnote, link, notice, set } from './dom.js';
import { counted, formatCount, formatPercent, inlinedShare, meter, percentOf } from './format.js';
import { RowList } from './list.js';
import { navigate, remember, routeNumber, routeText } from './route.js';
import { counterpartOf } from './sides.js';
import { readWritten } from './written.js';

/**
 * @param {import('./written.js').WrittenFunction} subject
 * @param {'caller' | 'callee'} role
 * @param {(role: string, row: number) => void} moved
 */
function callList(subject, role, moved) {
  /** @type {RowList<import('./written.js').Call>} */
  const list = new RowList({
    name: `table.calls.${role}s${subject.cost && '.priced'}`,
    rowHeight: 26,
    header: el('', ['Share', 'Of run', subject.cost && 'ns/op', 'Samples'].filter(Boolean).map((title) => el('.number', title)), el('', role === 'caller' ? 'Caller' : 'Callee'), el('', 'Where')),
    draw: ({ other, samples, weight, inlinedPercent, cost }) => {
      const share = percentOf(weight, subject.totalWeight);
      return el('', el('.number', meter(formatPercent(share), share, 100)), el('.number', formatPercent(percentOf(weight, subject.profile.data.weight))),
        !!cost && el('.number', cost), el('.number', formatCount(samples)), el('.cell', other.link(other.callsFragment)),
        clipped('.dim', [other.place, inlinedShare(inlinedPercent)].filter(Boolean).join(', ')));
    },
    moved: (_, index) => moved(role, index),
    open: ({ other }) => navigate(other.callsFragment),
  });
  set(list.element, { 'aria-label': `${role}s` });
  return list;
}

/**
 * @param {import('./data.js').Profile} profile
 * @param {import('./data.js').Page} page
 * @returns {Promise<View>}
 */
export async function callsView(profile, page) {
  const written = await readWritten(profile);
  const chosen = profile.compilations.get(page.data.chosen ?? -1)?.owner.id;
  const subject = written.byId.get(routeNumber('function') ?? chosen ?? written.functions[0]?.id);
  if (!subject) return { element: el('.view', notice('No stack in this page has that function.')) };

  /** @type {(role: string, row: number) => void} */
  const activate = (role, row) => {
    active = role === 'caller' ? callers : callees;
    for (const list of [callers, callees]) list.element.classList.toggle('resting', list !== active);
    remember({ list: role, row: row || null });
  };
  const [callers, callees] = [callList(subject, 'caller', activate), callList(subject, 'callee', activate)];
  let active = routeText('list') === 'caller' || !subject.callees.length ? callers : callees;
  const openCode = () => subject.codeFragment && navigate(subject.codeFragment);
  const costs = subject.cost && `; ${subject.totalCost} ns/op with its callees, ${subject.cost} in itself`;
  const figures = `${counted(subject.totalSamples, 'sample')} with its callees, ${formatPercent(subject.totalPercent)} of the run; ${formatPercent(subject.percent)} in itself${costs}`;
  const { omitted_calls: omitted, inlining_unknown: unknown } = written.data;
  return {
    element: el('.view',
      el('.subject', set(el('h1.clip', el('span.name', subject.name), el('span.dim', subject.signature)), { title: subject.name }), clipped('span.dim', subject.place)),
      el('.toolbar', el('span.status', figures), el('.spacer'), subject.codeFragment && link(subject.codeFragment, 'Open assembly')),
      callers.element, callees.element,
      footnote('Shares are of the function with its callees.',
        unknown > 0 && ` For ${formatPercent(percentOf(unknown, profile.data.weight))} of the run it is unknown what was inlined.`,
        omitted > 0 && ` The page leaves out the profile's coldest ${counted(omitted, 'call')}.`)),
    title: subject.name,
    counterpart: (other) => counterpartOf(page, subject, other),
    keys: [
      ...callers.keys('its callers and callees').map((binding, index) => ({ ...binding, run: () => active.keys('')[index].run() })),
      { keys: ['h', 'ArrowLeft'], help: 'go to the callers', run: () => callers.moveTo(Math.max(callers.cursor, 0)) },
      { keys: ['l', 'ArrowRight'], help: 'go to the callees', run: () => callees.moveTo(Math.max(callees.cursor, 0)) },
      { keys: ['a'], help: 'open the assembly', run: openCode },
    ],
    shown: () => {
      callers.setRows(subject.callers);
      callees.setRows(subject.callees);
      for (const list of [callers, callees]) if (!list.rows.length) list.window.append(notice('None was sampled.'));
      active.centre(routeNumber('row') ?? 0);
    },
    resized: () => [callers, callees].forEach((list) => list.drawWindow()),
  };
}
