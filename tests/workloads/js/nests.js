// Loop nests of known shape. Prints a checksum once standard input ends.
function plain(rows, columns) {
  let sum = 0;
  for (let row = 0; row < rows; row++) for (let column = 0; column < columns; column++) sum = (Math.imul(sum, 31) + (row ^ column)) | 0;
  return sum;
}

// Too many branches for four breakpoints.
function branchy(rows, columns) {
  let sum = 0;
  for (let row = 0; row < rows; row++) {
    if ((row & 1) === 0) sum ^= sum >> 3;
    if ((row & 2) === 0) sum ^= sum >> 5;
    if ((row & 3) === 0) sum ^= sum >> 7;
    if ((row & 4) === 0) sum ^= sum >> 9;
    if ((row & 5) === 0) sum ^= sum >> 11;
    if ((row & 6) === 0) sum ^= sum >> 13;
    if ((row & 7) === 0) sum ^= sum >> 15;
    if ((row & 8) === 0) sum ^= sum >> 17;
    for (let column = 0; column < columns; column++) sum = (Math.imul(sum, 31) + (row ^ column)) | 0;
  }
  return sum;
}

const nest = { plain, branchy }[process.argv[2]];
const [rows, columns] = process.argv.slice(3).map(Number);
let done = false;
process.stdin.on('end', () => (done = true)).resume();
(function runBatch() {
  let sum = 0;
  for (let i = 0; i < 100; i++) sum = nest(rows, columns);
  if (done) console.log(sum);
  else setImmediate(runBatch);
})();
