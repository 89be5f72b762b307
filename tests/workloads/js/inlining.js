// step() makes one hot call that is not inlined, and several cold ones.
function big(x) {
  x = (Math.imul(x, 31) + (x >> 1)) | 0;
  x = (Math.imul(x, 33) + (x >> 2)) | 0;
  x = (Math.imul(x, 35) + (x >> 3)) | 0;
  x = (Math.imul(x, 37) + (x >> 4)) | 0;
  x = (Math.imul(x, 39) + (x >> 5)) | 0;
  x = (Math.imul(x, 41) + (x >> 6)) | 0;
  x = (Math.imul(x, 43) + (x >> 7)) | 0;
  x = (Math.imul(x, 45) + (x >> 1)) | 0;
  x = (Math.imul(x, 47) + (x >> 2)) | 0;
  x = (Math.imul(x, 49) + (x >> 3)) | 0;
  x = (Math.imul(x, 51) + (x >> 4)) | 0;
  x = (Math.imul(x, 53) + (x >> 5)) | 0;
  x = (Math.imul(x, 55) + (x >> 6)) | 0;
  x = (Math.imul(x, 57) + (x >> 7)) | 0;
  x = (Math.imul(x, 59) + (x >> 1)) | 0;
  x = (Math.imul(x, 61) + (x >> 2)) | 0;
  x = (Math.imul(x, 63) + (x >> 3)) | 0;
  x = (Math.imul(x, 65) + (x >> 4)) | 0;
  x = (Math.imul(x, 67) + (x >> 5)) | 0;
  x = (Math.imul(x, 69) + (x >> 6)) | 0;
  for (let i = 0; i < 150; i++) x = (Math.imul(x, 31) + (x >> 3)) | 0;
  return x;
}
function countdown(n) { return n ? countdown(n - 1) + 1 : 0; }
const tiny = (x) => (x + 1) | 0;
function step(x, i) {
  if (i % 256 === 0) x ^= countdown(2) + countdown(1);
  return tiny(big(x));
}
// Calling through a proxy keeps step() from being inlined into its caller.
const call = new Proxy(step, {});
let x = 1;
for (let i = 0; i < 2.5e6; i++) x = call(x, i);
console.log('done');
