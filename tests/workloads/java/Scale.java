/** The JIT takes FACTOR for a constant. */
public class Scale {
    static final double FACTOR = Double.parseDouble(System.getProperty("factor"));

    static double scale(double x, int n) {
        for (int i = 0; i < n; i++) x = x * FACTOR + 3.1;
        return x;
    }

    public static void main(String[] args) {
        double x = 1;
        for (int i = 0; i < 300_000; i++) x = scale(x, 1000);
        System.out.println(x);
    }
}
