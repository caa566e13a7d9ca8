import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Random;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;

/** The JDK's HTTP server and client, with TLS on loopback: handshakes, and pages with a digest for a tag. */
public final class HttpsWorkload implements Harness.Workload, AutoCloseable {
    private static final String PASSWORD = "benchmark";
    private static final int CONNECTIONS = 3;
    private static final int REQUESTS = 100;

    private final byte[] pages = Harness.sentence(new Random(7), 12_000).getBytes(StandardCharsets.UTF_8);
    private final KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    private final TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    private final HttpsServer server;

    public HttpsWorkload() throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        KeyStore store = newKeyStore();
        keys.init(store, PASSWORD.toCharArray());
        trust.init(store);
        server = HttpsServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(newContext()));
        server.createContext("/", this::serve);
        server.start();
    }

    private static KeyStore newKeyStore() throws Exception {
        Path folder = Files.createTempDirectory("https"), file = folder.resolve("keys.p12");
        new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "keytool").toString(), "-J-XX:TieredStopAtLevel=1",
                "-genkeypair", "-keyalg", "RSA", "-keysize", "2048", "-dname", "CN=localhost", "-ext", "san=ip:127.0.0.1",
                "-storepass", PASSWORD, "-keystore", file.toString()).start().waitFor();
        KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        Files.delete(file);
        Files.delete(folder);
        return store;
    }

    private SSLContext newContext() throws Exception {
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private void serve(HttpExchange exchange) throws IOException {
        int length = Integer.parseInt(exchange.getRequestURI().getPath().substring(1));
        try (exchange) {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(pages, 0, length);
            exchange.getResponseHeaders().set("ETag", Base64.getEncoder().encodeToString(digest.digest()));
            exchange.sendResponseHeaders(200, length);
            try (OutputStream body = exchange.getResponseBody()) {
                body.write(pages, 0, length);
            }
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public long iterate() throws Exception {
        Random random = new Random(8);
        long sum = 0;
        for (int connection = 0; connection < CONNECTIONS; connection++) {
            // A context of its own has no session to resume.
            SSLSocketFactory sockets = newContext().getSocketFactory();
            for (int request = 1; request <= REQUESTS; request++) {
                int length = 100 + random.nextInt(1 << 8 + random.nextInt(8));
                URI page = URI.create("https://127.0.0.1:" + server.getAddress().getPort() + "/" + length);
                HttpsURLConnection call = (HttpsURLConnection) page.toURL().openConnection(java.net.Proxy.NO_PROXY);
                call.setSSLSocketFactory(sockets);
                call.setRequestProperty("Connection", request == REQUESTS ? "close" : "keep-alive");
                try (InputStream body = call.getInputStream()) {
                    sum = Harness.mix(Harness.mix(sum, body.readAllBytes()), call.getHeaderField("ETag"));
                }
            }
        }
        return sum;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
