// An integer map with as many removals as insertions.

mod rng;
use rng::Rng;

/// A quick hash, as JDL's `Map` has. The standard one, SipHash, would make this twin slower.
#[derive(Default)]
struct Fast(u64);

impl std::hash::Hasher for Fast {
    fn finish(&self) -> u64 {
        self.0
    }
    fn write(&mut self, _: &[u8]) {
        unreachable!()
    }
    fn write_u64(&mut self, w: u64) {
        let p = (self.0 ^ w ^ 0x243f6a8885a308d3) as u128 * 0x9e3779b97f4a7c15;
        self.0 = p as u64 ^ (p >> 64) as u64;
    }
    fn write_usize(&mut self, w: usize) {
        self.write_u64(w as u64)
    }
}

type HashMap<K, V> = std::collections::HashMap<K, V, std::hash::BuildHasherDefault<Fast>>;

fn main() {
    let mut rng = Rng(20);
    let mut live = HashMap::default();
    let mut total = 0i64;
    for i in 0..12_000_000i64 {
        let key = rng.below(200_000) * 7919;
        match live.remove(&key) {
            Some(born) => total += i - born,
            None => {
                live.insert(key, i);
            }
        }
    }
    println!("{} {}", live.len(), total);
}
