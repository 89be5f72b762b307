// Step makes one hot call that is not inlined, and several cold ones.
using System;
using System.Runtime.CompilerServices;

static class Calls
{
    static int Guarded(int x)
    {
        try {
            for (int i = 0; i < 60; i++) x = x * 31 + (x >> 3);
            return x;
        } catch (OverflowException) {
            return 0;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static int Rare(int x) => x ^ 5;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Rarer(int x) => x ^ 9;
    static void Fail() => throw new InvalidOperationException();

#if PINNED
    [MethodImpl(MethodImplOptions.NoInlining)]
#endif
    static int Tiny(int x) => x + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Step(int x, int i)
    {
        if (i < 0) Fail();
        // The cold call that was refused most often.
        if ((i & 1023) == 0) x = Rare(Rare(Rare(x)));
        if ((i & 4095) == 0) x = Rarer(x);
        // Enough work of its own to be sampled.
        x = ((x * 7 + (x >> 2)) * 11 + (x >> 5)) % 1000003 % 10007;
        return Tiny(Guarded(x)) + i;
    }

    static volatile bool done;

    // With an argument, it goes on until its standard input ends.
    static void Main(string[] args)
    {
        done = args.Length == 0;
        if (!done) new System.Threading.Thread(() => { Console.In.ReadToEnd(); done = true; }).Start();
        int x = 1;
        for (long i = 0; i < 5_000_000 || !done; i++) x = Step(x, (int)(i & int.MaxValue));
        Console.WriteLine("done");
    }
}
