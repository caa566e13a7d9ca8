use fastrand::Rng;
use jitserver_compiler::facts::ClassId;

use super::model_jvm::{ModelJvm, ROOT};
use super::*;
use crate::metrics::Metrics;

struct Pair {
    jvm: ModelJvm,
    cache: Arc<FactCache>,
}

impl Pair {
    fn new(configure: impl FnOnce(&mut crate::config::Cache)) -> Self {
        let mut config = Config::default();
        let metrics = Metrics::new().unwrap();
        configure(&mut config.cache);
        let bytecodes = Arc::new(Bytecodes::new(config.cache.bytecode_size, metrics.shared_bodies));
        Self { jvm: ModelJvm::new(), cache: Arc::new(FactCache::new(&config, bytecodes, metrics.invalidations)) }
    }

    /// As a request does.
    fn view(&mut self) -> CacheView {
        self.cache.update(wire::update(std::mem::take(&mut self.jvm.pending)).unwrap());
        self.cache.view()
    }

    /// Asks as a compilation would, checks the answer, and says whether the cache had it.
    fn ask(&mut self, query: Query) -> bool {
        let view = self.view();
        let mut truth = wire::facts(vec![self.jvm.answer(query)], false).unwrap();
        let Some(cached) = view.get(&query) else {
            view.learn(&mut truth);
            return false;
        };
        assert_eq!(cached.fact, truth[0].1.fact, "{query:?}");
        true
    }

    fn define(&mut self, superclass: ClassId) -> ClassId {
        ClassId::new(self.jvm.define(0, superclass.get(), &[], true, false)).unwrap()
    }
}

fn root() -> ClassId {
    ClassId::new(ROOT).unwrap()
}

#[test]
fn every_cached_answer_is_the_uncached_one() {
    let mut hits = [0; FactKind::COUNT];
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let mut pair = Pair::new(|cache| cache.session_size = ByteSize::kib([4, 1024][seed as usize % 2]));
        for _ in 0..1500 {
            match rng.u8(..100) {
                0..6 => pair.jvm.load(rng),
                6..8 => pair.jvm.unload(rng),
                8..10 => pair.jvm.redefine(rng),
                10..16 => pair.jvm.settle(rng),
                16..18 => pair.cache.distrust(&[pair.jvm.random_query(rng)], pair.cache.view().generation()),
                18 => pair.cache.sweep(&mut pair.cache.tombstones.write()),
                19..25 => pair.cache.entries.run_pending_tasks(),
                _ => {
                    let query = pair.jvm.random_query(rng);
                    hits[FactKind::of(&query) as usize] += usize::from(pair.ask(query));
                }
            }
        }
    }
    assert_eq!(hits.iter().filter(|&&hits| hits > 100).count(), 9, "{hits:?}");
}

#[test]
fn a_new_class_invalidates_only_what_is_above_it() {
    let mut pair = Pair::new(|_| {});
    let left = pair.define(root());
    let right = pair.define(root());
    let queries = [left, right, root()].map(|class| Query::UniqueMethod(class, pair.jvm.root_method()));
    assert_eq!(queries.map(|query| pair.ask(query)), [false; 3]);
    pair.define(left);
    // The root's method had several implementations already, and a new class cannot change that.
    assert_eq!(queries.map(|query| pair.ask(query)), [false, true, true]);
}

#[test]
fn a_compilation_keeps_the_hierarchy_that_it_started_with() {
    let mut pair = Pair::new(|_| {});
    let class = pair.define(root());
    let is_leaf = |view: &CacheView| matches!(view.get(&Query::Hierarchy(class)).unwrap().fact, Fact::Hierarchy(it) if it.is_leaf);
    let early = pair.view();
    pair.define(class);
    assert!(!is_leaf(&pair.view()) && is_leaf(&early));
}

#[test]
fn a_table_that_hotspot_contradicts_gives_way_to_the_shim() {
    let mut pair = Pair::new(|_| {});
    let class = pair.define(root());
    let query = Query::Hierarchy(class);
    let then = pair.view().generation();
    pair.define(class);
    pair.jvm.pending.loaded_classes.clear();
    pair.cache.distrust(&[query], then);
    assert_eq!([pair.ask(query), pair.ask(query)], [false, true]);
}

#[test]
fn a_table_over_its_limit_gives_way_to_the_shim() {
    let mut pair = Pair::new(|cache| cache.class_table_size = ByteSize::kib(2));
    assert!(pair.ask(Query::Hierarchy(root())));
    (0..20).for_each(|_| _ = pair.define(root()));
    assert!(!pair.ask(Query::Hierarchy(root())));
    assert_eq!(pair.cache.size().classes, 0);
}

#[test]
fn facts_about_unloaded_classes_are_freed() {
    let rng = &mut Rng::with_seed(1);
    let mut pair = Pair::new(|_| {});
    for _ in 0..TOMBSTONES_PER_SWEEP {
        let class = pair.define(root());
        pair.ask(Query::Class(class));
        pair.jvm.unload(rng);
    }
    pair.view();
    let CacheSize { facts, classes, .. } = pair.cache.size();
    assert_eq!((facts, classes), (0, 1));
}
