import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Counts made-up words, round after round. The rounds get faster as hot methods reach tier 4. */
public final class WordCount {
    private static final List<String> SYLLABLES = List.of("ja", "va", "ser", "ver", "hot", "spot", "ti", "er");

    public static void main(String[] args) {
        for (int round = 1; round <= 8; round++) {
            long start = System.nanoTime();
            Map.Entry<String, Integer> top = commonest(new Random(1), 2_000_000);
            System.out.printf("round %d: \"%s\" %d times, in %d ms%n",
                    round, top.getKey(), top.getValue(), (System.nanoTime() - start) / 1_000_000);
        }
    }

    private static Map.Entry<String, Integer> commonest(Random random, int words) {
        Map<String, Integer> counts = new HashMap<>();
        Stream.generate(() -> word(random)).limit(words).forEach(word -> counts.merge(word, 1, Integer::sum));
        return counts.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow();
    }

    private static String word(Random random) {
        StringBuilder word = new StringBuilder();
        for (int length = 2 + random.nextInt(3); length > 0; length--) {
            word.append(SYLLABLES.get(random.nextInt(SYLLABLES.size())));
        }
        return word.toString();
    }
}
