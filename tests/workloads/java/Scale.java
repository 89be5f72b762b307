/** The JIT takes FACTOR for a constant, and gives each switch a table with no range check. */
public class Scale {
    static final double FACTOR = Double.parseDouble(System.getProperty("factor"));

    static double scale(double x, int n) {
        for (int i = 0; i < n; i++) x = x * FACTOR + 3.1;
        return x;
    }

    static int choose(int n) {
        int s = 0;
        for (int i = 0; i < n; i++) {
            switch (i & 31) {
                case 0, 7, 14, 21 -> s += 3;
                case 1, 8, 15, 22 -> s ^= i;
                case 2, 9, 16, 23 -> s *= 5;
                case 3, 10, 17, 24 -> s -= 9;
                case 4, 11, 18, 25 -> s >>= 1;
                case 5, 12, 19, 26 -> s += i;
                case 6, 13, 20, 27 -> s |= 64;
            }
        }
        return s;
    }

    public static void main(String[] args) {
        double x = 1;
        for (int i = 0; i < 100_000; i++) x = scale(x, 1000) + choose(1000);
        System.out.println(x);
    }
}
