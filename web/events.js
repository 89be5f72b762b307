// The events beside the ranking one, as columns of a table or of a listing.

import { el, set } from './dom.js';
import { formatPercent, formatShare } from './format.js';

/**
 * @template Row
 * @param {string[]} titles One for each event.
 * @param {(row: Row) => EventShares | undefined} sharesOf
 * @returns {Column<Row>[]}
 */
export function eventColumns(titles, sharesOf) {
  return titles.map((title, index) => ({
    key: title.replaceAll('.', '_'), title, width: `${Math.max(title.length * 7 + 16, 64)}px`, numeric: true,
    hint: 'Its share of that event, in the function itself',
    value: (row) => sharesOf(row)?.[index] ?? null,
    cell: (row) => {
      const percent = sharesOf(row)?.[index];
      return percent == null ? el('span.dim', '–') : formatPercent(percent);
    },
  }));
}

/** @param {string[]} names */
export const eventHeadings = (names) => names.map((name) => set(el('.event', name), { title: `Share of ${name}, in percent` }));

/**
 * @param {string[]} names
 * @param {EventShares} [shares]
 */
export const eventCells = (names, shares) => names.map((name, index) => set(el('.event', formatShare(shares?.[index])), { title: name }));
