// How each profile came about, and what the page leaves out.

import { el, warningList } from './dom.js';
import { counted, formatCount, formatSeconds } from './format.js';
import { omissionsOf } from './functions_view.js';

/** @param {ProfileData} data */
export function describeRun({ samples, events, seconds, threads, lost, cut_stacks: cut, event_totals: totals, narrowing }) {
  if (!samples) return samples === 0 ? 'no samples' : 'no sample counts';
  return [
    counted(samples, 'sample'),
    events.length ? ` of ${events.join(' + ')}` : '',
    seconds ? ` over ${formatSeconds(seconds)}` : '',
    threads > 1 ? ` in ${threads} threads` : '',
    lost ? `, ${formatCount(lost)} lost` : '',
    cut ? `, ${counted(cut, 'stack')} cut` : '',
    totals,
    narrowing,
  ].join('');
}

/**
 * @param {import('./data.js').Profile} profile
 * @param {string} heading
 */
function runSection(profile, heading) {
  const { data } = profile;
  const facts = [
    ['file', data.name],
    ['samples', describeRun(data)],
    ['functions', formatCount(data.function_count)],
    ...data.settings,
    ...omissionsOf(profile).map((sentence) => ['this page', sentence]),
  ];
  return el('section', el('h2', heading), warningList(data.warnings), el('dl.facts', facts.map(([key, value]) => [el('dt', key), el('dd', value)])));
}

/**
 * @param {import('./data.js').Page} page
 * @returns {View}
 */
export function runView({ profiles, data }) {
  const headings = profiles.length > 1 ? ['Base', 'New'] : ['Recording'];
  const sections = profiles.map((profile) => runSection(profile, headings[profile.side]));
  return { element: el('.view', el('.prose.columns', sections), el('footer', `Made by jitscope ${data.release}.`)) };
}
