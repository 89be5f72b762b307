// step() calls run() twice: seldom one that is too big, and always one of too many to be logged.
const withRun = (body) => ({ run: new Function(`return function run(x) { ${body}; return x; }`)() });
const many = [1, 2, 3, 4, 5, 6].map((k) => withRun(`for (let i = 0; i < 150; i++) x = Math.imul(x, 7) ^ ${k}`));
const big = {
  run(x) {
    x = Math.imul(x, 31) ^ (x >> 2) ^ 1;
    x = Math.imul(x, 33) ^ (x >> 3) ^ 2;
    x = Math.imul(x, 35) ^ (x >> 4) ^ 3;
    x = Math.imul(x, 37) ^ (x >> 5) ^ 4;
    x = Math.imul(x, 39) ^ (x >> 6) ^ 5;
    x = Math.imul(x, 41) ^ (x >> 7) ^ 6;
    x = Math.imul(x, 43) ^ (x >> 1) ^ 7;
    x = Math.imul(x, 45) ^ (x >> 2) ^ 8;
    x = Math.imul(x, 47) ^ (x >> 3) ^ 9;
    x = Math.imul(x, 49) ^ (x >> 4) ^ 10;
    x = Math.imul(x, 51) ^ (x >> 5) ^ 11;
    x = Math.imul(x, 53) ^ (x >> 6) ^ 12;
    x = Math.imul(x, 55) ^ (x >> 7) ^ 13;
    x = Math.imul(x, 57) ^ (x >> 1) ^ 14;
    x = Math.imul(x, 59) ^ (x >> 2) ^ 15;
    x = Math.imul(x, 61) ^ (x >> 3) ^ 16;
    x = Math.imul(x, 63) ^ (x >> 4) ^ 17;
    x = Math.imul(x, 65) ^ (x >> 5) ^ 18;
    x = Math.imul(x, 67) ^ (x >> 6) ^ 19;
    x = Math.imul(x, 69) ^ (x >> 7) ^ 20;
    x = Math.imul(x, 71) ^ (x >> 1) ^ 21;
    x = Math.imul(x, 73) ^ (x >> 2) ^ 22;
    x = Math.imul(x, 75) ^ (x >> 3) ^ 23;
    x = Math.imul(x, 77) ^ (x >> 4) ^ 24;
    return x;
  },
};
function step(x, i) {
  if (i % 4 === 0) x = big.run(x);
  return many[i % 6].run(x);
}
// Calling through a proxy keeps step() from being inlined into its caller.
const call = new Proxy(step, {});
let x = 1;
for (let i = 0; i < 2.5e6; i++) x = call(x, i);
console.log('done');
