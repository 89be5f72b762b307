// scripts/demo records this program. before.js and after.js differ in one line.

/** @param {Int32Array} values */
function checksum(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    sum = ((sum >>> 1) + Math.imul(values[i], i)) | 0;
  }
  return sum;
}

const values = Int32Array.from({ length: 1000 }, (_, i) => i * i);
// Called through a proxy, checksum is not inlined and stays a function of its own.
const call = new Proxy(checksum, {});
let total = 0;
for (let round = 0; round < 600000; round++) total = (total + call(values)) | 0;
console.log(total);
