import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.FuzzyQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.WildcardQuery;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Lucene, in memory: indexes documents, and searches them for words, phrases, patterns and near misses. */
public final class LuceneWorkload implements Harness.Workload {
    private static final String BODY = "body";

    private final List<String> texts;

    public LuceneWorkload() {
        Random random = new Random(5);
        texts = Stream.generate(() -> Harness.sentence(random, 60)).limit(1500).toList();
    }

    @Override
    public long iterate() throws Exception {
        long sum = 0;
        try (var directory = new ByteBuffersDirectory(); var analyzer = new StandardAnalyzer()) {
            var settings = new IndexWriterConfig(analyzer).setMergeScheduler(new SerialMergeScheduler());
            try (IndexWriter writer = new IndexWriter(directory, settings)) {
                for (String text : texts) {
                    Document document = new Document();
                    document.add(new TextField(BODY, text, Field.Store.YES));
                    writer.addDocument(document);
                }
            }
            try (DirectoryReader reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                searcher.setQueryCache(null);
                for (Query query : queries()) {
                    for (ScoreDoc hit : searcher.search(query, 10).scoreDocs) {
                        sum = Harness.mix(sum, (long) hit.doc << 32 | Float.floatToIntBits(hit.score));
                    }
                }
            }
        }
        return sum;
    }

    private static List<Query> queries() {
        Random random = new Random(6);
        List<Query> queries = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            Term first = new Term(BODY, Harness.word(random)), second = new Term(BODY, Harness.word(random));
            queries.add(new BooleanQuery.Builder().add(new TermQuery(first), i % 2 == 0 ? Occur.MUST : Occur.SHOULD)
                    .add(new TermQuery(second), Occur.SHOULD).build());
            queries.add(new PhraseQuery(i % 3, BODY, first.text(), second.text()));
            if (i % 10 == 0) {
                queries.add(new FuzzyQuery(first, 1));
                queries.add(new WildcardQuery(new Term(BODY, second.text().substring(0, 2) + "*ing")));
            }
        }
        return queries;
    }
}
