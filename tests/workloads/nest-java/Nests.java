// Loop nests of known shape. Prints a checksum once standard input ends.
public class Nests {
    static volatile boolean done;

    static int plain(int rows, int columns) {
        int sum = 0;
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++)
                sum = sum * 31 + (row ^ column);
        return sum;
    }

    // Too many branches for four breakpoints.
    static int branchy(int rows, int columns) {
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

    public static void main(String[] args) {
        int rows = Integer.parseInt(args[1]), columns = Integer.parseInt(args[2]), sum;
        boolean isPlain = args[0].equals("plain");
        new Thread(() -> {
            try {
                System.in.readAllBytes();
            } catch (java.io.IOException e) {
                throw new java.io.UncheckedIOException(e);
            }
            done = true;
        }).start();
        do sum = isPlain ? plain(rows, columns) : branchy(rows, columns);
        while (!done);
        System.out.println(sum);
    }
}
