package scenarios;

/** A small, hot method with things to hide, and a hot caller that would inline it. */
public final class Vault {
    static final long KEY = Long.getLong("key");

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += caller(i) + secret(-i);
        }
        System.out.println(sum);
    }

    static long caller(int number) {
        return secret(number) + 1;
    }

    static long secret(int number) {
        return (number * 0x7a5b + 0x6c3d) ^ 0x1122334455667788L ^ KEY;
    }
}
