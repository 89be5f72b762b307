import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;

/** Has the shape and the output of a JMH benchmark, with a long tear-down before its last score. */
public class Copy {
    static final int OPERATIONS = 100_000;
    static final int[] from = new int[1000], to = new int[1000];
    static long sink;

    static void run() {
        for (int i = 0; i < from.length; i++) to[i] = from[i] + to[(i * 7) % to.length];
    }

    static void run_avgt_jmhStub(int operations) {
        for (int i = 0; i < operations; i++) run();
    }

    static long churn(long x) {
        for (int i = 0; i < 2000; i++) x = x * 31 + (x >>> 7);
        return x;
    }

    static void refill() {
        sink = churn(churn(sink));
    }

    static void mix() {
        sink = churn(sink);
    }

    /** As for a set-up of Level.Invocation. Returns the time in `mix` alone. */
    static long mix_avgt_jmhStub(int operations) {
        long ns = 0;
        for (int i = 0; i < operations; i++) {
            refill();
            long start = System.nanoTime();
            mix();
            ns += System.nanoTime() - start;
        }
        return ns;
    }

    /** Returns once jitscope has read the text, which on a busy machine can take longer than an iteration. */
    static void announce(String text) throws IOException {
        System.out.print(text);
        System.out.flush();
        // Either end of a pipe tells how much is in it.
        for (var pipe = new FileInputStream(FileDescriptor.out); pipe.available() > 0; ) LockSupport.parkNanos(200_000);
    }

    static void measureMix() throws IOException {
        System.out.println("# Benchmark: Copy.mix\n# Fork: 1 of 1");
        for (int i = 0; i < 10_000; i++) mix_avgt_jmhStub(2);
        announce("Iteration   1: ");
        long ns = mix_avgt_jmhStub(OPERATIONS / 2);
        prepare();
        ns += mix_avgt_jmhStub(OPERATIONS / 2);
        System.out.printf(Locale.ROOT, "%.3f ns/op%n", (double) ns / OPERATIONS);
    }

    static void prepare() {
        for (int i = 0; i < 100_000_000; i++) sink = sink * 31 + (sink >>> 7);
    }

    public static void main(String[] arguments) throws IOException {
        if (arguments.length > 0) {
            measureMix();
            return;
        }
        System.out.println("# Measurement: 1 iterations, single-shot each");
        System.out.println("# Benchmark mode: Single shot invocation time");
        System.out.println("# Benchmark: Copy.run\n# Parameters: (size = 1000)\n# Fork: 1 of 1");
        for (int i = 0; i < 20_000; i++) run_avgt_jmhStub(2);
        announce("Iteration   1: ");
        long start = System.nanoTime();
        run_avgt_jmhStub(OPERATIONS);
        long ns = System.nanoTime() - start;
        prepare();
        System.out.printf(Locale.GERMANY, "%.3f ms/op%n", ns / 1e6);
    }
}
