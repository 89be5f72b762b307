// step makes one hot call that is not inlined, and several cold ones. Then a new class breaks an
// assumption of sum's, and a new value reaches a branch of pick's that was never compiled.
public class Inlining {
    static int big(int x) {
        x = x * 31 + (x >> 1) + (x << 1) - (x >>> 2) + (x & 1000);
        x = x * 33 + (x >> 2) + (x << 2) - (x >>> 3) + (x & 1001);
        x = x * 35 + (x >> 3) + (x << 3) - (x >>> 4) + (x & 1002);
        x = x * 37 + (x >> 4) + (x << 4) - (x >>> 2) + (x & 1003);
        x = x * 39 + (x >> 5) + (x << 5) - (x >>> 3) + (x & 1004);
        x = x * 41 + (x >> 6) + (x << 1) - (x >>> 4) + (x & 1005);
        x = x * 43 + (x >> 7) + (x << 2) - (x >>> 2) + (x & 1006);
        x = x * 45 + (x >> 1) + (x << 3) - (x >>> 3) + (x & 1007);
        x = x * 47 + (x >> 2) + (x << 4) - (x >>> 4) + (x & 1008);
        x = x * 49 + (x >> 3) + (x << 5) - (x >>> 2) + (x & 1009);
        x = x * 51 + (x >> 4) + (x << 1) - (x >>> 3) + (x & 1010);
        x = x * 53 + (x >> 5) + (x << 2) - (x >>> 4) + (x & 1011);
        x = x * 55 + (x >> 6) + (x << 3) - (x >>> 2) + (x & 1012);
        x = x * 57 + (x >> 7) + (x << 4) - (x >>> 3) + (x & 1013);
        x = x * 59 + (x >> 1) + (x << 5) - (x >>> 4) + (x & 1014);
        x = x * 61 + (x >> 2) + (x << 1) - (x >>> 2) + (x & 1015);
        x = x * 63 + (x >> 3) + (x << 2) - (x >>> 3) + (x & 1016);
        x = x * 65 + (x >> 4) + (x << 3) - (x >>> 4) + (x & 1017);
        return x;
    }

    static int rare(int x) {
        for (int i = 0; i < 3; i++) x = x * 7 + (x >> 3) + (x << 2) + (x >> 5) + (x << 4) + (x >> 7);
        return x;
    }

    static int tiny(int x) { return x + 1; }

    static int step(int x, int i) {
        if ((i & 1023) == 0) x = rare(rare(rare(x)));
        return tiny(big(x)) + i;
    }

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { int sides() { return 4; } }

    static int sum(Shape shape, int x) {
        for (int i = 0; i < 50; i++) x = x * 31 + shape.sides();
        return x;
    }

    static int pick(int x, boolean other) {
        for (int i = 0; i < 50; i++) x = x * 31 + (x >> 3);
        return other ? -x : x;
    }

    public static void main(String[] args) throws Exception {
        int x = 1;
        for (int i = 0; i < 6_000_000; i++) x = step(x, i);
        Shape shape = new Shape();
        for (int i = 0; i < 1_500_000; i++) x = sum(shape, x) + pick(x, false);
        Class.forName("Inlining$Square");
        pick(x, true);
        System.out.println("done");
        if (args.length > 0) new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
    }
}
