// scripts/demo records this program. before.js and after.js differ in one line.

/** @param {Int32Array} values */
function checksum(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    sum = ((sum >> 1) + values[i]) | 0;
  }
  return sum;
}

const values = Int32Array.from({ length: 1024 }, (_, i) => i * i);
// Called through a proxy, checksum is not inlined and stays a function of its own.
const call = new Proxy(checksum, {});
// A short array first, so that it is optimised between calls rather than in the middle of one.
const few = values.subarray(0, 2);
let total = 0;
for (let round = 0; round < 2000000; round++) total ^= call(few);
for (let round = 0; round < 800000; round++) total = (total + call(values)) | 0;
console.log(total);
