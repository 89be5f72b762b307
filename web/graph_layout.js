// Lays out a directed graph in layers from the top down. An edge that spans layers passes through a
// thin placeholder in each, so that it never crosses a box. Every edge leaves a bottom and enters a
// top, so a back edge climbs past both of its boxes.

import { maxOf, sumOf } from './format.js';

/** @typedef {{ width: number, height: number, x: number, y: number }} Box `x` is its middle, `y` its top. */
/** @typedef {Box & { layer: number, above: Slot[], below: Slot[] }} Slot */
/** @typedef {{ from: number, to: number, closesLoop: boolean }} Link */
/** @typedef {{ slots: Slot[], isBack: boolean }} Route From its source, through placeholders, to its target. */

const BOX_GAP = 28;
const EDGE_GAP = 12;
const LAYER_GAP = 40;
const LAYOUT_SWEEPS = 8;

/**
 * Boxes in an order in which only the edges that close a cycle lead backwards.
 * @param {number} count
 * @param {Link[]} links
 */
function reversePostorder(count, links) {
  /** @type {number[][]} */
  const successors = Array.from({ length: count }, () => []);
  for (const { from, to } of links) successors[from].push(to);
  const seen = new Set();
  /** @type {number[]} */
  const order = [];
  const visit = (/** @type {number} */ box) => {
    if (seen.has(box)) return;
    seen.add(box);
    successors[box].forEach(visit);
    order.push(box);
  };
  for (let box = 0; box < count; box++) visit(box);
  return order.reverse();
}

/**
 * Known loops are cut first, or an entry into the middle of one, as by OSR, would turn it upside down.
 * @param {Slot[]} boxes
 * @param {Link[]} links
 */
function assignLayers(boxes, links) {
  const onward = links.filter((link) => !link.closesLoop);
  const order = reversePostorder(boxes.length, onward);
  const successors = boxes.map((_, box) => onward.flatMap(({ from, to }) => (from === box && order.indexOf(to) > order.indexOf(from) ? [to] : [])));
  const reached = new Set([0]);
  for (const box of order) {
    for (const next of successors[box]) {
      boxes[next].layer = Math.max(boxes[next].layer, boxes[box].layer + 1);
      if (reached.has(box)) reached.add(next);
    }
  }
  // What only a back edge leads to sinks to just above the code that follows it.
  for (const box of order.reverse())
    if (!reached.has(box) && successors[box].length) boxes[box].layer = Math.min(...successors[box].map((next) => boxes[next].layer)) - 1;
}

/** @type {(a: Slot, b: Slot) => number} */
const distanceBetween = (a, b) => (a.width + b.width) / 2 + (a.width || b.width ? BOX_GAP : EDGE_GAP);

/**
 * Moves a layer's slots towards their neighbours: the mean of packing to the left and to the right.
 * @param {Slot[]} layer
 * @param {'above' | 'below'} side
 */
function settleLayer(layer, side) {
  for (const slot of layer) if (slot[side].length) slot.x = sumOf(slot[side], (other) => other.x) / slot[side].length;
  layer.sort((a, b) => a.x - b.x);
  const pushedRight = layer.map((slot) => slot.x);
  const pushedLeft = [...pushedRight];
  for (let i = 1, j = layer.length - 2; i < layer.length; i++, j--) {
    pushedRight[i] = Math.max(pushedRight[i], pushedRight[i - 1] + distanceBetween(layer[i - 1], layer[i]));
    pushedLeft[j] = Math.min(pushedLeft[j], pushedLeft[j + 1] - distanceBetween(layer[j], layer[j + 1]));
  }
  layer.forEach((slot, i) => (slot.x = (pushedRight[i] + pushedLeft[i]) / 2));
}

/** @param {Slot[]} slots */
function placeSlots(slots) {
  /** @type {Slot[][]} */
  const layers = Array.from({ length: maxOf(slots, (slot) => slot.layer) + 1 }, () => []);
  for (const slot of slots) layers[slot.layer].push(slot);
  for (let sweep = 0; sweep < LAYOUT_SWEEPS; sweep++) {
    for (const layer of [...layers].reverse()) settleLayer(layer, 'below');
    for (const layer of layers) settleLayer(layer, 'above');
  }
  const left = slots.reduce((least, slot) => Math.min(least, slot.x - slot.width / 2), Infinity);
  let y = LAYER_GAP;
  const bottoms = layers.map((layer) => {
    for (const slot of layer) Object.assign(slot, { x: slot.x - left + BOX_GAP, y });
    y += maxOf(layer, (slot) => slot.height) + LAYER_GAP;
    return y - LAYER_GAP;
  });
  return { bottoms, width: maxOf(slots, (slot) => slot.x + slot.width / 2) + BOX_GAP, height: y };
}

/**
 * Where an edge meets a box: its edges are spread along the side in the order of their other ends.
 * @param {Route} route
 * @param {Route[]} routes
 * @param {0 | -1} end
 */
function portOf(route, routes, end) {
  const box = /** @type {Slot} */ (route.slots.at(end));
  const nextX = (/** @type {Route} */ { slots }) => slots.at(end ? -2 : 1)?.x ?? 0;
  const ordered = routes.filter(({ slots }) => slots.at(end) === box).sort((a, b) => nextX(a) - nextX(b));
  return box.x + (ordered.indexOf(route) - (ordered.length - 1) / 2) * Math.min(36, box.width / (ordered.length + 1));
}

/**
 * @param {Route} route
 * @param {Route[]} routes
 * @param {number[]} bottoms By layer.
 */
function edgePath(route, routes, bottoms) {
  const { slots, isBack } = route;
  const [source, target] = [slots[0], slots[slots.length - 1]];
  let x = portOf(route, routes, 0);
  let path = `M${x} ${source.y + source.height}`;
  /** @type {(from: number, bend: number, nextX: number, to: number) => void} */
  const curve = (from, bend, nextX, to) => {
    path += `V${from}C${x} ${bend} ${nextX} ${bend} ${nextX} ${to}`;
    x = nextX;
  };
  const half = LAYER_GAP / 2;
  slots.slice(1).forEach((slot, step) => {
    const nextX = step === slots.length - 2 ? portOf(route, routes, -1) : slot.x;
    const bottom = bottoms[slot.layer];
    if (!isBack) curve(slot.y - LAYER_GAP + 4, slot.y - half, nextX, slot.y - 6);
    else if (step === 0) curve(bottom + 2, bottom + half, nextX, bottom);
    else if (step === slots.length - 2) curve(slot.y - 6, slot.y - half - 6, nextX, slot.y - 6);
    else curve(bottom + LAYER_GAP, bottom + half, nextX, bottom);
  });
  return `${path}V${target.y}m-4 -6l4 6l4 -6`;
}

/**
 * Adds the placeholders between two boxes, and ties them so that they pull at each other.
 * @param {Slot[]} slots
 * @param {Slot} source
 * @param {Slot} target
 * @returns {Route}
 */
function routeBetween(slots, source, target) {
  const isBack = target.layer <= source.layer;
  const [top, bottom] = isBack ? [target, source] : [source, target];
  const chain = [top];
  for (let layer = top.layer + Number(!isBack); layer < bottom.layer + Number(isBack); layer++) {
    slots.push({ width: 0, height: 0, x: 0, y: 0, layer, above: [], below: [] });
    chain.push(slots[slots.length - 1]);
  }
  chain.push(bottom);
  for (let i = 1; i < chain.length; i++) {
    if (!isBack || i > 1) chain[i - 1].below.push(chain[i]);
    if (!isBack || i < chain.length - 1) chain[i].above.push(chain[i - 1]);
  }
  return { slots: isBack ? chain.reverse() : chain, isBack };
}

/**
 * Returns the boxes in their places, and an SVG path with an arrowhead for each link.
 * @param {{ width: number, height: number }[]} sizes
 * @param {Link[]} links
 */
export function layOutGraph(sizes, links) {
  /** @type {Slot[]} */
  const slots = sizes.map((size) => ({ ...size, x: 0, y: 0, layer: 0, above: [], below: [] }));
  assignLayers(slots, links);
  const routes = links.map(({ from, to }) => routeBetween(slots, slots[from], slots[to]));
  const { bottoms, width, height } = placeSlots(slots);
  const paths = routes.map((route) => edgePath(route, routes, bottoms));
  return { boxes: slots.slice(0, sizes.length), paths, width, height };
}
