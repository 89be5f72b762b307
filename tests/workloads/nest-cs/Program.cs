// Loop nests of known shape. Prints a checksum once standard input ends.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Nests
{
    static volatile bool done;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Plain(int rows, int columns)
    {
        int sum = 0;
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++)
                sum = sum * 31 + (row ^ column);
        return sum;
    }

    // Too many branches for four breakpoints.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Branchy(int rows, int columns)
    {
        int sum = 0;
        for (int row = 0; row < rows; row++) {
            if (row % 2 == 0) sum = sum / 3 + 1;
            if (row % 3 == 0) sum = sum / 5 + 2;
            if (row % 4 == 0) sum = sum / 7 + 3;
            if (row % 5 == 0) sum = sum / 9 + 4;
            if (row % 6 == 0) sum = sum / 11 + 5;
            if (row % 7 == 0) sum = sum / 13 + 6;
            if (row % 8 == 0) sum = sum / 15 + 7;
            if (row % 9 == 0) sum = sum / 17 + 8;
            for (int column = 0; column < columns; column++)
                sum = sum * 31 + (row ^ column);
        }
        return sum;
    }

    static void Main(string[] args)
    {
        int rows = int.Parse(args[1]), columns = int.Parse(args[2]), sum = 0;
        Func<int, int, int> nest = args[0] == "plain" ? Plain : Branchy;
        new Thread(() => { Console.In.ReadToEnd(); done = true; }).Start();
        do sum = nest(rows, columns); while (!done);
        Console.WriteLine(sum);
    }
}
