import java.util.function.IntUnaryOperator;

// Three benchmarks with marker lines. The argument lengthens the second loop of `two` by that
// percentage. Each step of a loop waits for the one before, so its time follows its length.
public class Planted {
    static int length = 10_000, plantedLength, sink = 1;

    static int one(int x) {
        for (int i = 0; i < length; i++) x = x * x + i;
        return x;
    }

    static int two(int x) {
        for (int i = 0; i < length; i++) x = x * x ^ i;
        for (int i = 0; i < plantedLength; i++) x = x * x + i;
        return x;
    }

    static int three(int x) {
        for (int i = 0; i < length; i++) x = x * x - i;
        return x;
    }

    static long repeat(IntUnaryOperator benchmark, long ms) {
        long operations = 0;
        for (long end = System.nanoTime() + ms * 1_000_000; System.nanoTime() < end; operations++)
            sink = benchmark.applyAsInt(sink);
        return operations;
    }

    public static void main(String[] args) {
        plantedLength = 3 * length * (100 + Integer.parseInt(args[0])) / 100;
        String[] names = {"one", "two", "three"};
        IntUnaryOperator[] benchmarks = {Planted::one, Planted::two, Planted::three};
        for (int round = 0; round < 8; round++)
            for (IntUnaryOperator benchmark : benchmarks) repeat(benchmark, 5);
        for (int i = 0; i < names.length; i++) {
            System.out.println("# jitscope start ".concat(names[i]));
            System.out.println("# jitscope stop ".concat(Long.toString(repeat(benchmarks[i], i == 1 ? 200 : 80))));
        }
    }
}
