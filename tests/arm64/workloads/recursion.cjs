// Spends 0.3 s of CPU time in calls, so that many samples fall in prologues and epilogues.
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function repeat() {
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < 300_000; ) fib(22);
}

repeat();
