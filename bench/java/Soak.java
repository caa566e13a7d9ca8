import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/**
 * For each line {@code DRIVER ITERATIONS CLASS_PATH} of its input, runs that workload in a class loader of its own.
 * It answers with the number of loaded classes, and with the checksums that it got.
 */
public final class Soak {
    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ", 3);
            List<URL> urls = new ArrayList<>();
            for (String entry : words[2].split(":")) {
                urls.add(new File(entry).toURI().toURL());
            }
            List<String> checksums = run(urls, words[0], Integer.parseInt(words[1]));
            int classes = ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
            System.out.println(classes + " " + String.join(" ", checksums.stream().distinct().toList()));
        }
    }

    /** On a thread of its own, whose thread-locals go with it. */
    private static List<String> run(List<URL> urls, String driver, int iterations) throws Exception {
        List<String> checksums = new ArrayList<>();
        Thread thread = new Thread(() -> {
            try (URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getSystemClassLoader())) {
                Object workload = loader.loadClass(driver).getConstructor().newInstance();
                for (int i = 0; i < iterations; i++) {
                    checksums.add(String.format("%016x", workload.getClass().getMethod("iterate").invoke(workload)));
                }
                if (workload instanceof AutoCloseable server) {
                    server.close();
                }
            } catch (Exception | Error e) {
                e.printStackTrace();
                checksums.add("failed");
            }
        });
        thread.start();
        thread.join();
        System.gc();
        return checksums;
    }
}
