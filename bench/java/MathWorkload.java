import java.util.Arrays;
import java.util.Random;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.linear.Array2DRowRealMatrix;
import org.apache.commons.math3.linear.BlockRealMatrix;
import org.apache.commons.math3.linear.EigenDecomposition;
import org.apache.commons.math3.linear.LUDecomposition;
import org.apache.commons.math3.linear.QRDecomposition;
import org.apache.commons.math3.linear.RealMatrix;
import org.apache.commons.math3.ode.FirstOrderDifferentialEquations;
import org.apache.commons.math3.ode.nonstiff.DormandPrince853Integrator;
import org.apache.commons.math3.random.MersenneTwister;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.commons.math3.transform.DftNormalization;
import org.apache.commons.math3.transform.FastFourierTransformer;
import org.apache.commons.math3.transform.TransformType;

/** Commons Math: decompositions of matrices, Fourier transforms, an orbit, and statistics of random numbers. */
public final class MathWorkload implements Harness.Workload {
    private static final int ORDER = 150;

    private final double[][] entries = new double[ORDER][];
    private final double[] signal = new Random(2).doubles(1 << 12).toArray();

    public MathWorkload() {
        Arrays.setAll(entries, row -> new Random(row * 7919L).doubles(ORDER, -1, 1).toArray());
    }

    @Override
    public long iterate() {
        RealMatrix matrix = new Array2DRowRealMatrix(entries), blocks = new BlockRealMatrix(entries);
        long sum = mix(0, new LUDecomposition(matrix).getSolver().getInverse().getTrace());
        sum = mix(sum, new QRDecomposition(matrix).getQ().multiply(matrix).getFrobeniusNorm());
        sum = mix(sum, new EigenDecomposition(blocks.multiply(blocks.transpose())).getRealEigenvalue(3));

        FastFourierTransformer fourier = new FastFourierTransformer(DftNormalization.STANDARD);
        for (int round = 0; round < 20; round++) {
            Complex[] spectrum = fourier.transform(signal, TransformType.FORWARD);
            Arrays.setAll(spectrum, i -> spectrum[i].multiply(spectrum[i].conjugate()).divide(i + 1));
            sum = mix(sum, fourier.transform(spectrum, TransformType.INVERSE)[round].abs());
        }

        double[] state = {1, 0, 0, 1.2};
        new DormandPrince853Integrator(1e-9, 1, 1e-12, 1e-12).integrate(new Orbit(), 0, state, 1500, state);
        sum = mix(sum, state[0]);

        MersenneTwister random = new MersenneTwister(3);
        DescriptiveStatistics statistics = new DescriptiveStatistics();
        for (int i = 0; i < 100_000; i++) {
            statistics.addValue(random.nextGaussian());
        }
        return mix(mix(sum, statistics.getKurtosis()), statistics.getPercentile(90));
    }

    private static long mix(long sum, double value) {
        return Harness.mix(sum, Double.doubleToLongBits(value));
    }

    private static final class Orbit implements FirstOrderDifferentialEquations {
        public int getDimension() { return 4; }

        public void computeDerivatives(double time, double[] state, double[] change) {
            double square = state[0] * state[0] + state[1] * state[1], pull = -1 / (square * Math.sqrt(square));
            change[0] = state[2];
            change[1] = state[3];
            change[2] = pull * state[0];
            change[3] = pull * state[1];
        }
    }
}
