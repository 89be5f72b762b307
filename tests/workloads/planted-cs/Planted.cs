using System;
using System.Diagnostics;

// Three benchmarks with marker lines. The argument lengthens the second loop of `Two` by that
// percentage. Each step of a loop waits for the one before, so its time follows its length.
static class Planted
{
    static int length = 10_000, plantedLength, sink = 1;

    static int One(int x)
    {
        for (int i = 0; i < length; i++) x = x * x + i;
        return x;
    }

    static int Two(int x)
    {
        for (int i = 0; i < length; i++) x = x * x ^ i;
        for (int i = 0; i < plantedLength; i++) x = x * x + i;
        return x;
    }

    static int Three(int x)
    {
        for (int i = 0; i < length; i++) x = x * x - i;
        return x;
    }

    static long Repeat(Func<int, int> benchmark, long ms)
    {
        long operations = 0;
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < ms; operations++)
            sink = benchmark(sink);
        return operations;
    }

    static void Main(string[] args)
    {
        plantedLength = 3 * length * (100 + int.Parse(args[0])) / 100;
        string[] names = { "one", "two", "three" };
        Func<int, int>[] benchmarks = { One, Two, Three };
        Console.WriteLine("warming up");
        for (int round = 0; round < 8; round++)
            foreach (var benchmark in benchmarks) Repeat(benchmark, 5);
        for (int i = 0; i < names.Length; i++)
        {
            Console.WriteLine("# jitscope start " + names[i]);
            Console.WriteLine("# jitscope stop " + Repeat(benchmarks[i], i == 1 ? 200 : 80));
        }
    }
}
