// A nest that V8 inlines into its caller. Runs until the file named by its argument exists.
const fs = require('node:fs');

function nest(rows, columns) {
  let sum = 0;
  for (let row = 0; row < rows; row++) for (let column = 0; column < columns; column++) sum = (Math.imul(sum, 31) + (row ^ column)) | 0;
  return sum;
}

function caller(rows, columns) {
  let sum = 0;
  for (const deadline = Date.now() + 60_000; Date.now() < deadline && !fs.existsSync(process.argv[2]); )
    for (let i = 0; i < 5000; i++) sum = nest(rows, columns);
  return sum;
}

console.log(caller(...process.argv.slice(3).map(Number)));
