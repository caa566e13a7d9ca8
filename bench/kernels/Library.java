import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's methods that a compiler is expected to know. */
public final class Library {
    private static final byte[] DATA = new byte[1024];
    private static final String[] WORDS = new String[2000];
    private static final String TEXT;
    private static final Pattern DOUBLED = Pattern.compile("([a-m])\\1\\w+");
    private static final BigInteger MODULUS = new BigInteger(1024, new Random(3)).setBit(0);
    private static final SecretKeySpec KEY = new SecretKeySpec(new byte[16], "AES");

    static {
        Random random = new Random(1);
        random.nextBytes(DATA);
        Arrays.setAll(WORDS, i -> new BigInteger(20 + random.nextInt(120), random).toString(36));
        TEXT = String.join(" ", WORDS);
    }

    public static long stringSort() {
        String[] copy = WORDS.clone();
        Arrays.sort(copy);
        return copy[7].hashCode();
    }

    public static long stringSearch() {
        long sum = 0;
        for (int i = 0; i < 400; i += 10) sum += TEXT.indexOf(WORDS[i]);
        return sum;
    }

    public static long stringBuilding() {
        long sum = 0;
        for (int i = 0; i < WORDS.length; i++) sum += new StringBuilder().append(WORDS[i]).append(':').append(i).toString().length();
        return sum;
    }

    public static long stringConcatenation() {
        long sum = 0;
        for (int i = 0; i < WORDS.length; i++) sum += (WORDS[i] + ':' + i).hashCode();
        return sum;
    }

    public static long stringCoding() {
        long sum = 0;
        for (String word : WORDS) sum += new String(word.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).toCharArray().length;
        return sum;
    }

    public static long wordCounts() {
        Map<String, Integer> counts = new HashMap<>();
        for (String word : WORDS) counts.merge(word.substring(0, 2), 1, Integer::sum);
        return counts.size();
    }

    public static long regex() { return DOUBLED.matcher(TEXT).results().count(); }

    public static long arrayHash() {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Arrays.hashCode(DATA);
        return sum;
    }

    public static long byteBuffer() {
        ByteBuffer buffer = ByteBuffer.wrap(DATA);
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            for (buffer.clear(); buffer.hasRemaining(); ) sum += buffer.getInt();
        }
        return sum;
    }

    private static long checksum(Checksum checksum) {
        for (int i = 0; i < 200; i++) checksum.update(DATA, 0, DATA.length);
        return checksum.getValue();
    }

    public static long crc32() { return checksum(new CRC32()); }
    public static long crc32c() { return checksum(new CRC32C()); }
    public static long adler32() { return checksum(new Adler32()); }

    private static long digest(String algorithm) throws Exception {
        MessageDigest digest = MessageDigest.getInstance(algorithm);
        for (int i = 0; i < 100; i++) digest.update(DATA);
        return digest.digest()[0];
    }

    public static long md5() throws Exception { return digest("MD5"); }
    public static long sha1() throws Exception { return digest("SHA-1"); }
    public static long sha256() throws Exception { return digest("SHA-256"); }
    public static long sha512() throws Exception { return digest("SHA-512"); }

    private static long encrypt(String algorithm, int nonceBytes) throws Exception {
        Cipher cipher = Cipher.getInstance(algorithm);
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            byte[] nonce = Arrays.copyOfRange(DATA, i, i + nonceBytes);
            cipher.init(Cipher.ENCRYPT_MODE, KEY, nonceBytes == 12 ? new GCMParameterSpec(128, nonce) : new IvParameterSpec(nonce));
            sum += cipher.doFinal(DATA)[DATA.length - 1];
        }
        return sum;
    }

    public static long aesGcm() throws Exception { return encrypt("AES/GCM/NoPadding", 12); }
    public static long aesCbc() throws Exception { return encrypt("AES/CBC/NoPadding", 16); }
    public static long aesCtr() throws Exception { return encrypt("AES/CTR/NoPadding", 16); }

    public static long base64() {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Base64.getDecoder().decode(Base64.getEncoder().encode(DATA))[i];
        return sum;
    }

    public static long modularPower() { return BigInteger.TEN.modPow(MODULUS.shiftRight(3), MODULUS).longValue(); }

    public static long bigProduct() {
        long sum = 0;
        for (int i = 0; i < 200; i++) sum += MODULUS.multiply(MODULUS.shiftRight(i)).longValue();
        return sum;
    }
}
