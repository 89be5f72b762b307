// A JavaScript program whose one hot function refers to something of each kind that V8's inspector names.
// It needs --allow-natives-syntax, with which every run compiles it alike.

export const BASE_WORDS = { shape: 'Circle', text: 'round', global: 'total', object: 'origin', large: '0x123456789a', small: 24, callee: 'remote' };
export const OTHER_WORDS = { shape: 'Square', text: 'plain', global: 'tally', object: 'corner', large: '0x123456789b', small: -48, callee: 'distant' };

/** It works for `seconds` of CPU time, and then waits, so that a loaded machine has time to ask it for names. */
export const wordsProgram = ({ shape, text, global, object, large, small, callee }, seconds = 0.25) => `class Shape {
  constructor(r) { this.r = r; this.x = 1; this.tag = 'none'; }
  area() {
    return this.r * this.r;
  }
}
class Circle extends Shape {}
class Square extends Shape {}
const SECRET = process.env.SECRET;
const origin = new Map(), corner = new Map();
const keyed = { [SECRET]: 1, size: 2 };
let calls = 0;
globalThis.total = globalThis.tally = 0;
function ${callee}(value) { return value ? 1 : 0; }
function hot(shapes, box, count) {
  let sum = 0;
  for (let i = 0; i < count; i++) {
    const shape = shapes[i];
    sum += shape.area() + box.size;
    sum += (shape.tag === '${text}') + (shape.tag === SECRET);
    ${global} = i;
    box.size = i;
    shapes[64] = shape;
  }
  calls++;
  return sum + ${callee}(${object}, ${small}) + ${large};
}
const shapes = Array.from({ length: 65 }, (_, i) => new ${shape}(i + 1));
%NeverOptimizeFunction(${callee});
%PrepareFunctionForOptimization(hot);
%PrepareFunctionForOptimization(Shape.prototype.area);
for (let i = 0; i < 3; i++) hot(shapes, keyed, 64);
%OptimizeFunctionOnNextCall(hot);
hot(shapes, keyed, 64);
console.log('ready');
const call = new Proxy(hot, {});
for (const start = process.cpuUsage(); process.cpuUsage(start).user < ${seconds * 1e6}; ) for (let i = 0; i < 1000; i++) call(shapes, keyed, 64);
setTimeout(() => {}, 2500);
`;
