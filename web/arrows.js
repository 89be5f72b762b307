// Jump arrows beside a listing, the shortest nearest to the code. Jumps to one place from one side
// share a lane. Guards get none, since a loop's dozen would hide its shape.

import { svg } from './dom.js';
import { maxOf } from './format.js';

/** @typedef {{ to: number, sources: number[], top: number, bottom: number, closesLoop: boolean, lane: number }} Arrow */

const ARROW_LANES = 8;
const LANE_PIXELS = 8;
const ARROW_TIP_PIXELS = 14;
const MAX_ARROW_ROWS = 300;

/**
 * Whether an edge leads from inside a loop up to its first instruction.
 * @param {Code} code
 * @param {Block} from
 * @param {Block} to
 */
export function isBackEdge({ loops }, from, to) {
  for (let loop = from.loop; loop != null; loop = loops[loop].parent) if (loops[loop].first === to.first) return true;
  return false;
}

/**
 * @param {Code} code
 * @param {Map<number, number>} rowOf The rows of the instructions that are not folded away.
 */
function findArrows(code, rowOf) {
  /** @type {Map<string, Arrow>} */
  const arrows = new Map();
  for (const block of code.blocks) {
    const last = block.first + block.count - 1;
    const target = code.blocks[block.edges.find((edge) => code.blocks[edge.to].first === code.instructions[last].jump)?.to ?? -1];
    const [from, to] = [rowOf.get(last), rowOf.get(target?.first)];
    if (from == null || to == null || from === to || Math.abs(from - to) > MAX_ARROW_ROWS || (block.guard && target.throws)) continue;
    const key = `${to} ${from < to}`;
    const arrow = arrows.get(key) ?? { to, sources: [], top: to, bottom: to, closesLoop: false, lane: 0 };
    arrows.set(key, arrow);
    arrow.sources.push(from);
    arrow.top = Math.min(arrow.top, from);
    arrow.bottom = Math.max(arrow.bottom, from);
    arrow.closesLoop ||= isBackEdge(code, block, target);
  }
  return [...arrows.values()].sort((a, b) => a.bottom - a.top - (b.bottom - b.top));
}

/**
 * Returns those that found a lane. The outermost is kept for loops.
 * @param {Arrow[]} arrows
 * @param {number} rowCount
 */
function assignLanes(arrows, rowCount) {
  const taken = new Uint16Array(rowCount);
  return arrows.filter((arrow) => {
    const busy = taken.subarray(arrow.top, arrow.bottom + 1).reduce((all, lanes) => all | lanes, 0);
    while (busy & (1 << arrow.lane)) arrow.lane++;
    if (arrow.lane >= ARROW_LANES - Number(!arrow.closesLoop)) return false;
    for (let row = arrow.top; row <= arrow.bottom; row++) taken[row] |= 1 << arrow.lane;
    return true;
  });
}

/**
 * Each arrow's data-rows names the rows that it joins.
 * @param {Code} code
 * @param {Map<number, number>} rowOf
 * @param {number} rowCount
 * @param {number} rowHeight
 */
export function drawArrows(code, rowOf, rowCount, rowHeight) {
  const arrows = assignLanes(findArrows(code, rowOf), rowCount);
  const width = ARROW_TIP_PIXELS + LANE_PIXELS * maxOf(arrows, (arrow) => arrow.lane + 1);
  const paths = arrows.map(({ to, sources, closesLoop, lane }) => {
    const [edge, x, y] = [width - 3, width - ARROW_TIP_PIXELS - LANE_PIXELS * lane - 0.5, (to + 0.5) * rowHeight + 0.5];
    const lines = sources.map((from) => {
      const bend = from < to ? 4 : -4;
      return `M${edge} ${(from + 0.5) * rowHeight + 0.5}H${x + 4}q-4 0 -4 ${bend}V${y - bend}q0 ${bend} 4 ${bend}H${edge}`;
    });
    const d = `${lines.join('')}m-4 -3l4 3l-4 3`;
    return svg('path', { d, class: closesLoop ? 'closes-loop' : '', 'data-rows': [to, ...sources].join(' ') });
  });
  return { width, element: svg('svg', { class: 'arrows', width, height: rowCount * rowHeight, 'aria-hidden': 'true' }, paths) };
}
