package scenarios;

import java.util.HashMap;
import java.util.Map;

/** An ordinary program, with no help from the harness. It does one round of work for each line of its input. */
public final class Busy {
    public static void main(String[] args) throws Exception {
        System.out.println(round());
        for (int next; (next = System.in.read()) >= 0; ) {
            if (next == '\n') System.out.println(round());
        }
        System.exit(args.length == 0 ? 0 : Integer.parseInt(args[0]));
    }

    static long round() {
        Map<String, Integer> counts = new HashMap<>();
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum = mix(sum, counts.merge(word(i), 1, Integer::sum));
        }
        return sum;
    }

    static String word(int number) {
        return new StringBuilder("w").append(number * 7919 % 1009).toString();
    }

    static long mix(long sum, int value) {
        return Long.rotateLeft(sum * 31 + value, 5);
    }
}
